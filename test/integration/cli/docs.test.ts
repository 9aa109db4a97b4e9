import { execFile } from 'node:child_process';
import { existsSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { describe, expect, it, vi } from 'vitest';
import { parseArguments } from '../../../src/cli/program';
import { ROOT, scratchCli } from '../../support/cli';
import { anchorsOf, blocksOf, examplesOf, PAGES, proseOf, read, shows } from '../../support/manual';
import { describeWith, findProgram, missing } from '../../support/needs';

const manifest = JSON.parse(read('package.json'));
const MANUAL = PAGES.map(read).join('\n');
const notIn = (text, names) => names.filter((name) => !new RegExp(`${name}(?![\\w-])`).test(text));

async function freePort() {
  const server = createServer();
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  const { port } = server.address();
  await new Promise((resolve) => server.close(resolve));
  return String(port);
}

/** The variables under which a sandbox stands in for the reader's own clouds and kubeconfig. */
async function standIn(onTestFinished) {
  const server = scratchCli();
  onTestFinished(() => server.dispose());
  const [line] = await server.start(['sandbox', '--json']).says(/^.*\n/, 'stdout');
  return JSON.parse(line).env;
}

const needs = missing.program('kubectl', 'kubernetes', 'run `node scripts/components.mjs kubernetes`');

describeWith(needs, 'the examples', () => {
  const pages = PAGES.filter((page) => examplesOf(page).some(({ program }) => program !== 'npm'));

  it.concurrent.for(pages)('of %s run, and print what is shown', async (page, { expect, onTestFinished }) => {
    const cli = scratchCli();
    onTestFinished(() => cli.dispose());
    for (const block of blocksOf(page, 'yaml')) {
      const [, name] = /^# (\S+\.poolwatch\.yaml)\n/.exec(block) ?? [];
      if (name) writeFileSync(join(cli.folder, name), block);
    }
    let clouds;
    for (const { line, variables, program, args, saveAs, exits, shown } of examplesOf(page)) {
      if (program === 'npm') continue;
      const ownSandbox = args.includes('--sandbox') || args[0] === 'demo';
      const env = {
        POOLWATCH_SANDBOX_SPEED: '6',
        ...(ownSandbox ? {} : (clouds ??= await standIn(onTestFinished))),
        ...variables,
      };
      if (args.includes('--listen')) args[args.indexOf('--listen') + 1] = await freePort();
      expect(['poolwatch', 'kubectl'], line).toContain(program);
      const {
        code = 0,
        stdout,
        stderr,
      } = await (program === 'poolwatch'
        ? cli.run(args, { env })
        : promisify(execFile)(findProgram('kubectl', 'kubernetes'), args, {
            env: { ...cli.environment, ...env },
            maxBuffer: 2 ** 26,
          }));
      expect(code, `${line}\n${stdout}\n${stderr}`).toBe(exits);
      if (saveAs) writeFileSync(join(cli.folder, saveAs), stdout);
      if (shown) expect(shows(shown, stdout), `${line} printed:\n${stdout}`).toBe(true);
    }
  });
});

describe('the manual', () => {
  it('may differ from real output in its figures and ids, but not in its words', () => {
    const shown = 'Pool web-5d2d957a took 3 min 18 s ±0.08 s\n…\nDone.';
    expect(shows(shown, 'Pool web-abcdefab took 59 s 58.1–59.0 s\nMore.\nDone.\n')).toBe(true);
    expect(shows(shown, 'Pool web-5d2d957a needed 3 min 18 s ±0.08 s\nDone.')).toBe(false);
    expect(shows(shown, 'Pool web-5d2d957a took 3 min 18 s ±0.08 s\nDone.\nMore.')).toBe(false);
  });

  it.for(['startup', 'changes', 'upgrades', 'scenarios', 'recorder'])('opens %s with its output', (name) => {
    expect(read(`docs/${name}.md`).split('\n## ')[0]).toMatch(/^```console\n(\$ .*\n|…\n)+\w/m);
  });

  it('names only npm scripts that exist, and pipeline steps that parse', () => {
    const scripts = [...MANUAL.matchAll(/npm run ([\w:]+)/g)].map(([, name]) => name);
    expect(Object.keys(manifest.scripts)).toEqual(expect.arrayContaining(scripts));
    const steps = [...MANUAL.matchAll(/ run: poolwatch (.*)/g)];
    expect(steps).not.toEqual([]);
    for (const [, step] of steps) expect(parseArguments(step.split(' ')), step).not.toBeNull();
  });

  it.for([...PAGES, 'CHANGELOG.md'])('has no broken link in %s', (page) => {
    const broken = [...proseOf(page).matchAll(/\]\((?!https:)([^)#]*)#?([^)]*)\)/g)].filter(
      ([, file, anchor]) => {
        const target = file ? join(dirname(page), file) : page;
        return !existsSync(join(ROOT, target)) || (anchor && !anchorsOf(target).includes(anchor));
      },
    );
    expect(broken.map(([link]) => link)).toEqual([]);
  });

  it('is reached whole from the README', () => {
    expect(notIn(read('README.md'), PAGES.slice(1))).toEqual([]);
  });

  it('names every setting, and in bold only commands that exist', () => {
    const { commands, configuration } = manifest.contributes;
    expect(notIn(read('docs/editor.md'), Object.keys(configuration.properties))).toEqual([]);
    const titles = commands.map(({ title }) => title.replace('…', ''));
    const bold = [...MANUAL.matchAll(/\*\*([^*]+)\*\*/g)].map(([, text]) => text.replace(/\s+/g, ' '));
    const titleCased = bold.filter((text) => /^[A-Z]/.test(text) && /(^| )\(?[A-Z][\w)-]*$/.test(text));
    expect(titleCased.length).toBeGreaterThan(10);
    expect(titleCased.filter((text) => !titles.includes(text))).toEqual([]);
  });

  it('names every key of a scenario', () => {
    const keys = new Set();
    JSON.parse(read('schemas/scenario.schema.json'), (key, value) => {
      if (key === 'properties') for (const name of Object.keys(value)) keys.add(name);
      return value;
    });
    expect(keys).toContain('maxSurge');
    expect(notIn(read('docs/scenarios.md'), [...keys])).toEqual([]);
  });

  it('names every command and flag, whose help has examples that parse', ({ onTestFinished }) => {
    const written = vi.spyOn(process.stdout, 'write').mockReturnValue(true);
    onTestFinished(() => written.mockRestore());
    const help = (...args) => {
      written.mockClear();
      parseArguments([...args, '--help']);
      return written.mock.calls.map(([text]) => text).join('');
    };
    const page = read('docs/command-line.md');
    const names = [
      ...help()
        .split('\nCLUSTER is')[0]
        .matchAll(/^ {2}([a-z][a-z-]+) {2}/gm),
    ].map(([, name]) => name);
    expect(names).toEqual(expect.arrayContaining(['demo', 'scale', 'import']));
    for (const name of names.filter((name) => name !== 'help')) {
      const text = help(name);
      const flags = [...text.matchAll(/^ {2}(?:-\w, )?(--(?!help)[a-z-]+)/gm)].map(([, flag]) => flag);
      expect(notIn(page, [`\`${name}`, ...flags])).toEqual([]);
      const examples = [...text.matchAll(/^ {2}poolwatch (.*)$/gm)];
      expect(examples.length, name).toBeGreaterThan(0);
      for (const [, example] of examples) expect(parseArguments(example.split(' ')), example).not.toBeNull();
    }
  });
});
