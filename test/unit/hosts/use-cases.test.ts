import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, describe, expect, it, onTestFinished, vi } from 'vitest';
// First, since it replaces the transport.
import { startCloud } from './cloud';
import { Engines } from '../../../src/app/engines';
import { listOperations } from '../../../src/app/history';
import { DEMO } from '../../../src/app/sandbox';
import { saveResults } from '../../../src/app/results';
import { listRuns, viewRun } from '../../../src/app/runs';
import { readScenario } from '../../../src/app/scenario-files';
import { prepareRun, startRun } from '../../../src/app/scenarios';
import { announceSandbox } from '../../../src/app/served-sandbox';
import { Presenter } from '../../../src/editor/panels/presenter';
import { SUBSCRIPTION } from '../../../src/sandbox/azure/seeds';
import { startSandbox } from '../../../src/sandbox/index';
import { person } from './fake-vscode';
import { commandLine, editor, openWindow, until } from './hosts';

vi.mock('vscode', () => import('./fake-vscode'));

const SHOP = `aks:${SUBSCRIPTION}/rg/shop`;
const pools = [{ name: 'web', count: 3 }];
const OPTIONS = {
  speed: 1000,
  latency: 0,
  buckets: false,
  clusters: [
    { cloud: 'aks', group: 'rg', name: 'shop', pools },
    { cloud: 'aks', group: 'rg', name: 'other', pools },
    { cloud: 'gke', name: 'games-bench', pools },
  ],
};
const user = {
  confirm: async () => {},
  wait: (_title, work) => work(new AbortController().signal),
  warn() {},
};

let folder, cloud, other;

beforeEach(async () => {
  ({ folder, cloud } = await startCloud(OPTIONS));
  other = anotherProcess();
});

function write(name, text) {
  writeFileSync(join(folder, name), text);
  return join(folder, name);
}

function anotherProcess(home = folder) {
  const env = { ...process.env, POOLWATCH_HOME: home };
  return new Engines({ env, settings: () => ({ pollSeconds: 0.02 }), kubeChoice: () => ({}) });
}

const scenarioFile = (variants = '') =>
  write(
    'sizes.poolwatch.yaml',
    `cluster: games-bench\n${variants}steps:\n  - create: { count: 1 }\n  - delete\n`,
  );
const VARIANTS = 'variants:\n  small: { size: e2-standard-2 }\n  large: { size: e2-standard-4 }\n';
const history = async () => (await listOperations(other.real, {}, { limit: 100 })).operations;
const viewOf = (id) => other.real.operations.view(id);
const poolsOf = (cluster) => cloud.control.pools(cluster).map(({ name }) => name);

async function beginRun(file, delivery, engines = other) {
  return startRun(await prepareRun(engines.real, await readScenario(file), { delivery }, user), user);
}

async function interrupt(started) {
  await until(async () => expect((await started.view()).rows[0].acceptedSeconds).not.toBeNull());
  await started.suspend();
  expect((await started.done).run.status).toBe('interrupted');
  return started.id;
}

/** A scale that was sent, and whose process then went away. */
async function abandonScale(engine, cluster = SHOP, reason = 'suspended') {
  const { operations } = engine;
  const { id } = await operations.start(
    await engine.plan(cluster, { action: 'scale', pool: 'web', count: 4 }),
  );
  await until(async () => expect((await operations.view(id)).record.acceptedSeconds).not.toBeNull());
  await operations.stop(id, reason);
  expect((await viewOf(id)).resumable).toBe(true);
  return id;
}

describe.each([
  ['the command line', commandLine],
  ['the editor', editor],
])('%s', (_name, open) => {
  it('confirms and times a change to a cluster that is given by its name', async () => {
    const host = open();
    await host.scale('shop', 'web', '5');
    expect(host.said()).toContain(`Cluster: ${SHOP} Nodes: 3 → 5`);
    expect(await history()).toMatchObject([{ cluster: SHOP, outcome: 'succeeded', to: 5 }]);
  });

  it.each([
    ['shopp', '5', 'Did you mean "shop"?'],
    ['shop', '1e1', 'a whole number, 0 or more'],
  ])('refuses to scale %s to %s', async (cluster, count, reason) => {
    const host = open();
    await host.scale(cluster, 'web', count);
    expect(host.said()).toContain(reason);
    expect(await history()).toEqual([]);
  });

  it('changes nothing that POOLWATCH_READ_ONLY covers', async () => {
    vi.stubEnv('POOLWATCH_READ_ONLY', '{shop,games}*');
    person.settings = { 'poolwatch.readOnlyClusters': ['staging'] };
    const host = open();
    await host.scale(SHOP, 'web', '5');
    await host.run(scenarioFile());
    expect(host.said().match(/\{shop,games\}\*/g)).toHaveLength(2);
    expect(await history()).toEqual([]);
  });

  it('goes past an unsafe change only by a second choice', async () => {
    cloud.control.inject({ type: 'forbidden', service: 'kubernetes', times: Infinity });
    const host = open();
    await host.delete('games-bench', 'web', false);
    expect(host.said()).toMatch(/cannot be drained.*(--force|Force the Change)/);
    expect(poolsOf('games-bench')).toContain('web');
    await host.delete('games-bench', 'web', true);
    expect(poolsOf('games-bench')).not.toContain('web');
  });

  it("counts a pool's Ready nodes through the cluster's own context", async () => {
    const host = open();
    await host.link(SHOP, 'shop');
    expect(await host.ready(SHOP, 'web')).toBe(3);
  });

  it("gives no Ready count through another cluster's context, and says why", async () => {
    const host = open();
    await host.link(SHOP, 'other');
    expect(await host.ready(SHOP, 'web')).toBeNull();
    expect(host.said()).toContain('does not seem to be that of shop');
  });

  it('says what a recording will miss', async () => {
    cloud.control.inject({ type: 'forbidden', service: 'kubernetes', path: '/pods', times: Infinity });
    const host = open();
    await host.record('shop');
    expect(host.said()).toContain('Pod waits cannot be recorded.');
  });

  it('runs a scenario that gives its cluster by name', async () => {
    await open().run(scenarioFile());
    expect(await listRuns(other.all())).toMatchObject([
      { name: 'sizes', status: 'succeeded', leftovers: [] },
    ]);
  });

  it("keeps a resumed run's --out and --baseline", async () => {
    const file = scenarioFile();
    await (
      await beginRun(file, { folder, out: ['before.json'] })
    ).done;
    const id = await interrupt(
      await beginRun(file, { folder, baseline: 'before.json', out: ['after.json'] }),
    );
    const after = join(folder, 'after.json');
    rmSync(after);
    const host = open();
    await host.resumeRun(id);
    await until(() => expect(existsSync(after)).toBe(true));
    const saved = JSON.parse(readFileSync(after, 'utf8'));
    expect(saved).toMatchObject({ id, status: 'succeeded', baseline: { baseline: 'before.json' } });
    expect(host.said()).toContain('It is compared with before.json.');
    await until(() => expect(host.said()).toContain(saved.baseline.sentence));
  });

  it('leaves an operation of a served sandbox alone, until it is asked to resume it there', async () => {
    const served = await startSandbox(OPTIONS);
    onTestFinished(() => served.stop());
    await announceSandbox(folder, served);
    // One on each side of it, so that it has had its turn in whichever order they are taken.
    const first = await abandonScale(other.real);
    const inSandbox = await abandonScale(await other.served());
    const last = await abandonScale(other.real, SHOP.replace('shop', 'other'));
    const host = open();
    await host.resumeUnasked();
    for (const id of [first, last])
      await until(async () => expect((await viewOf(id)).record.outcome).toBe('succeeded'));
    expect((await viewOf(inSandbox)).resumable).toBe(true);
    await host.resume(inSandbox);
    expect((await viewOf(inSandbox)).record.outcome).toBe('succeeded');
  });

  it("ends an operation of another window's sandbox only once that has stopped", async () => {
    const id = await abandonScale(await other.of(true), DEMO.cluster, 'stopped');
    const host = open();
    await host.resume(id);
    expect(host.said()).toContain("another window's sandbox");
    expect((await viewOf(id)).resumable).toBe(true);
    await other.stopSandbox();
    await host.resume(id);
    expect(await viewOf(id)).toMatchObject({ resumable: false, record: { outcome: 'interrupted' } });
  });

  it('has nothing to cancel once an operation has ended, and asks nothing', async () => {
    const plan = await other.real.plan(SHOP, { action: 'scale', pool: 'web', count: 4 });
    const { id } = await (await other.real.operations.start(plan)).done;
    const host = open();
    await host.cancel(id);
    expect(host.said().trim()).toBe('That operation has ended (succeeded), so there is nothing to cancel.');
  });

  it('imports a run, opens it, compares its variants and exports it', async () => {
    const elsewhere = anotherProcess(join(folder, 'elsewhere'));
    const { id, done } = await beginRun(scenarioFile(VARIANTS), undefined, elsewhere);
    const { run } = await done;
    const [file, again] = [join(folder, 'run.json'), join(folder, 'again.json')];
    await saveResults(elsewhere.real, id, { format: 'json', path: file });
    const host = open();
    await host.import(file);
    const shown = await host.showRun(id);
    expect(shown).toMatchObject({ imported: true, variants: ['small', 'large'], progress: run.progress });
    expect(shown.summaries).toHaveLength(run.summaries.length);
    const report = await host.compareVariants(id, 'small', 'large');
    expect(report).toMatchObject({
      baseline: `${id}:small`,
      candidate: `${id}:large`,
      verdict: 'inconclusive',
    });
    await host.export(id, again);
    expect(JSON.parse(readFileSync(again, 'utf8')).operations).toHaveLength(4);
  });
});

describe('a window that was reloaded during a run', () => {
  it('shows the comparison when a resumed Benchmark a Copy ends', async () => {
    const before = openWindow();
    await before.command('benchmarkCopy', { cluster: 'games-bench', pool: 'web' }, 'Disk', '200', '1', '1');
    const [{ id }] = before.opened;
    await before.app.suspend();
    const { opened, command } = openWindow();
    await command('resume', { id, run: true });
    const comparison = { view: 'compare', baseline: `${id}:original`, candidate: `${id}:changed` };
    await until(() => expect(opened).toEqual([{ view: 'run', id }, comparison]));
  });

  it("keeps the run's panel current while its operations are timed to their end", async () => {
    const id = await interrupt(await beginRun(scenarioFile()));
    let shown;
    const presenter = new Presenter(
      { view: 'run', id },
      {
        engines: async () => other.all(),
        setTitle() {},
        post({ content }) {
          shown = content.run;
          presenter.receive({ type: 'drawn' });
        },
      },
    );
    onTestFinished(() => presenter.setVisible(false));
    presenter.receive({ type: 'ready' });
    await until(() => expect(shown.rows).toMatchObject([{ outcome: 'interrupted' }]));
    // A read may fall between the taking of an operation's lock and its first new event.
    const { writer } = await anotherProcess().real.services.journal.take(shown.rows[0].id);
    await viewRun(other.all(), id);
    await writer.close('unfinished');
    openWindow();
    await until(() => expect(shown.progress).toMatchObject({ running: 0, succeeded: 1 }));
  });
});
