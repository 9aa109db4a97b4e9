import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, vi } from 'vitest';
import { parseArguments } from '../../../src/cli/program';
import { parseScenario } from '../../../src/formats/scenario-file';
import { ROOT, scratchCli } from '../../support/cli';

const PAGES = [
  'README.md',
  ...readdirSync(join(ROOT, 'docs'))
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`),
];
const COMMAND = /^\s*(?:- )?(?:run: )?(?:\w+=\S+ )*(?:(?:npx )?poolwatch|node dist\/poolwatch\.js) (.*)$/;

function blocksOf(page, ...languages) {
  const text = readFileSync(join(ROOT, page), 'utf8').replaceAll('\r\n', '\n');
  return [...text.matchAll(/^ *```(\w*)\n([^]*?)^ *```/gm)]
    .filter(([, language]) => languages.includes(language))
    .map(([, , body]) => body);
}

/** Each `poolwatch` line of the page's shell blocks and pipeline jobs, up to its first pipe, redirection or comment. */
function commandsOf(page, language) {
  const lines = blocksOf(page, language).flatMap((block) => block.replaceAll('\\\n', ' ').split('\n'));
  return lines.flatMap((line) => {
    const [, rest] = COMMAND.exec(line) ?? [];
    if (rest === undefined) return [];
    const words = rest.replace(/\s(#|[|>&;]).*/, '').match(/(?:"[^"]*"|'[^']*'|\S)+/g);
    const args = words.map((word) => word.replace(/["']/g, ''));
    const needsNoCloud =
      args.some((arg) => ['--sandbox', '--help'].includes(arg)) || ['demo', 'history'].includes(args[0]);
    return [
      {
        line,
        args,
        runs: language === 'sh' && needsNoCloud,
        exits: Number(/# exits (\d)/.exec(rest)?.[1] ?? 0),
      },
    ];
  });
}

const scenariosOf = (page) =>
  blocksOf(page, 'yaml').filter((block) => /^steps:/m.test(block) && !/^jobs:/m.test(block));

it('finds commands to run and scenarios to check', () => {
  expect(PAGES.flatMap((page) => commandsOf(page, 'sh')).filter(({ runs }) => runs).length).toBeGreaterThan(
    5,
  );
  expect(PAGES.flatMap(scenariosOf).length).toBeGreaterThan(0);
});

it.for(PAGES)('%s shows only commands and scenarios that work', async (page, { onTestFinished }) => {
  const cli = scratchCli();
  onTestFinished(() => cli.dispose());
  for (const scenario of scenariosOf(page)) {
    expect(parseScenario(scenario).problems, scenario).toEqual([]);
    const [, name] = /^# ([\w-]+\.poolwatch\.yaml)\n/.exec(scenario) ?? [];
    if (name) writeFileSync(join(cli.folder, name), scenario);
  }
  const commands = [...commandsOf(page, 'sh'), ...commandsOf(page, 'yaml')];
  if (commands.some(({ runs }) => runs)) await cli.serve({ speed: 200 });
  for (const { line, args, runs, exits } of commands) {
    if (runs) {
      const { code, stderr } = await cli.run(args);
      expect(code, `${line}\n${stderr}`).toBe(exits);
    } else expect(() => parseArguments(args), line).not.toThrow();
  }
});

it('documents every command and flag, and gives each command examples that parse', ({ onTestFinished }) => {
  const written = vi.spyOn(process.stdout, 'write').mockReturnValue(true);
  onTestFinished(() => written.mockRestore());
  const help = (...args) => {
    written.mockClear();
    parseArguments([...args, '--help']);
    return written.mock.calls.map(([text]) => text).join('');
  };
  const manual = readFileSync(join(ROOT, 'docs/command-line.md'), 'utf8');
  const names = [
    ...help()
      .split('\nCLUSTER is')[0]
      .matchAll(/^ {2}([a-z][a-z-]+) {2}/gm),
  ].map(([, name]) => name);
  expect(names).toEqual(expect.arrayContaining(['demo', 'scale', 'import']));
  for (const name of names.filter((name) => name !== 'help')) {
    const text = help(name);
    expect(manual).toMatch(new RegExp(`\`(poolwatch )?${name}\\b`));
    for (const [, flag] of text.matchAll(/^ {2}(?:-\w, )?(--(?!help)[a-z-]+)/gm))
      expect(manual).toContain(flag);
    const examples = [...text.matchAll(/^ {2}poolwatch (.*)$/gm)];
    expect(examples.length, name).toBeGreaterThan(0);
    for (const [, example] of examples) expect(parseArguments(example.split(' ')), example).not.toBeNull();
  }
});
