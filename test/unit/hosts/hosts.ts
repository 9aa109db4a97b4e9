import { PassThrough } from 'node:stream';
import { onTestFinished, vi } from 'vitest';
import { messageOf } from '../../../src/app/errors';
import { CommandContext } from '../../../src/cli/context';
import { parseArguments } from '../../../src/cli/program';
import { Terminal } from '../../../src/cli/terminal/terminal';
import { App } from '../../../src/editor/app';
import { run } from '../../../src/editor/commands/table';
import { sourceOf } from '../../../src/editor/panels/sources';
import { linkKey } from '../../../src/editor/preferences';
import { TreeSlot } from '../../../src/editor/tree-slot';
import { CancellationError, person } from './fake-vscode';

// Each host does the same things in its own way. `said` is all that it has shown its user, errors included.

export const until = (check) => vi.waitFor(check, { timeout: 30_000, interval: 20 });

export function commandLine() {
  let said = '';
  const flags = [];
  async function poolwatch(...words) {
    const [stdout, stderr] = [new PassThrough(), new PassThrough()];
    let printed = '';
    stdout.on('data', (text) => (printed += text));
    stderr.on('data', (text) => (said += text));
    const terminal = new Terminal({ stdin: new PassThrough(), stdout, stderr }, {});
    let context;
    try {
      const parsed = parseArguments([...words, ...flags, '--json', '--yes']);
      context = new CommandContext(parsed.flags, process.env, terminal);
      await parsed.action(context);
      return JSON.parse(printed);
    } catch (error) {
      said += `${messageOf(error)}\n`;
    } finally {
      await context?.close();
    }
  }
  return {
    poolwatch,
    said: () => said.replace(/\s+/g, ' '),
    link: (_cluster, context) => void flags.push('--context', context),
    scale: (cluster, pool, count) => poolwatch('scale', cluster, pool, '--count', count),
    delete: (cluster, pool, force) => poolwatch('delete', cluster, pool, ...(force ? ['--force'] : [])),
    ready: async (cluster, pool) => (await poolwatch('pools', cluster, pool)).pools[0].ready,
    record: (cluster) => poolwatch('record', cluster, '--for', '1ms'),
    run: (file) => poolwatch('run', file),
    resumeRun: (id) => poolwatch('resume', id),
    resume: (id) => poolwatch('resume', id),
    resumeUnasked: () => poolwatch('resume'),
    cancel: (id) => poolwatch('cancel', id),
    export: (id, path) => poolwatch('export', id, '--out', path),
    import: (path) => poolwatch('import', path),
    showRun: (id) => poolwatch('show', id),
    compareVariants: (id, a, b) => poolwatch('compare', `${id}:${a}`, `${id}:${b}`),
  };
}

function memento(values = new Map()) {
  return {
    keys: () => [...values.keys()],
    get: (key, fallback) => values.get(key) ?? fallback,
    update: async (key, value) => void values.set(key, value),
  };
}

/** A window with Poolwatch loaded. `opened` has the target of each panel. */
export function openWindow() {
  const opened = [];
  const slots = {
    clusters: new TreeSlot('clusters', async () => app.clusters.roots()),
    operations: new TreeSlot('operations', () => app.history.roots()),
  };
  const app = new App({
    context: { subscriptions: [], globalState: memento(), workspaceState: memento() },
    log: { info() {}, warn() {}, error() {} },
    panels: { open: async (target) => void opened.push(target) },
    slots,
  });
  onTestFinished(() => app.suspend());
  async function command(name, target, ...answers) {
    person.answers = answers;
    await run(app, name, target).catch((error) => {
      if (!(error instanceof CancellationError)) person.shown.push(messageOf(error));
    });
  }
  return { app, opened, slots, command };
}

export function editor() {
  const { app, opened, slots, command } = openWindow();
  /** Runs a command, and waits for the end of whatever it opened a panel on. */
  const host = { recorderFolders: () => [] };
  async function toEnd(...asked) {
    const before = opened.length;
    await command(...asked);
    const target = opened[before];
    if (!target) return;
    await until(async () => {
      const { live, content } = await sourceOf(target, host).read(app.engines.all());
      if (live || content.run?.status === 'interrupted') throw new Error('It has not ended.');
    });
  }
  const panel = async () => (await sourceOf(opened.at(-1), host).read(app.engines.all())).content;
  return {
    said: () => person.shown.join(' ').replace(/\s+/g, ' '),
    link: (cluster, context) => app.preferences.set('links', { [linkKey(cluster, false)]: context }),
    scale: (cluster, pool, count) => toEnd('scale', { cluster, pool }, count),
    delete(cluster, pool, force) {
      person.declines = force ? [] : ['Force the Change'];
      return toEnd('delete', { cluster, pool });
    },
    async ready(cluster, pool) {
      await command('pin', { cluster });
      const [pinned] = await slots.clusters.getChildren();
      const texts = await until(async () => {
        const items = await Promise.all(
          (await slots.clusters.getChildren(pinned)).map(({ row }) => row.item()),
        );
        const lines = items.map(({ label, description }) => `${label}: ${description ?? ''}`);
        if (!/Ready|cannot be watched/.test(lines.join()))
          throw new Error(`It is still connecting: ${lines.join()}`);
        return lines;
      });
      person.shown.push(...texts);
      const [, ready] = /(\d+)\/\d+ Ready/.exec(texts.find((text) => text.startsWith(`${pool}:`))) ?? [];
      return ready === undefined ? null : Number(ready);
    },
    record: (cluster) => command('startRecording', { cluster }),
    run: (file) => toEnd('runScenario', { file }),
    resumeRun: (id) => toEnd('resume', { id, run: true }),
    resume: (id) => toEnd('resume', { id }),
    // A window does so by itself.
    resumeUnasked: async () => {},
    cancel: (id) => command('cancel', { id }),
    export: (id, path) => command('export', { id }, 'JSON', path),
    import: (path) => command('import', {}, 'A results file', path),
    async showRun(id) {
      const row = (await app.history.roots()).find(({ key }) => key === `run ${id}`);
      await command('showOperation', row.target);
      return (await panel()).run;
    },
    async compareVariants(id, a, b) {
      await command('compare', {}, `Imported run ${id}: ${a}`, `Imported run ${id}: ${b}`, '10%');
      return (await panel()).report;
    },
  };
}
