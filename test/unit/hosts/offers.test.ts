import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, describe, expect, it, vi } from 'vitest';
// First, since it replaces the transport.
import { startCloud } from './cloud';
import { prepareUpgrade, startUpgrade } from '../../../src/app/cluster-upgrade';
import { pastPools } from '../../../src/app/history';
import { TEMPLATES } from '../../../src/core/scenario/templates';
import { user } from '../../../src/editor/input/user';
import { FleetSource } from '../../../src/editor/panels/fleet-source';
import { upgradeRemarks } from '../../../src/present/cluster-upgrade';
import { titleOf } from '../../../src/present/title';
import { SUBSCRIPTION } from '../../../src/sandbox/azure/seeds';
import { BACK, ENTER, ESCAPE, person } from './fake-vscode';
import { commandLine, openWindow, until } from './hosts';

vi.mock('vscode', () => import('./fake-vscode'));

const SHOP = `aks:${SUBSCRIPTION}/rg/shop`;
const sizes = [
  { size: 'Standard_D4s_v5', count: 2 },
  { size: 'Standard_D8s_v5', count: 1 },
];
const marks = { labels: { team: 'web' }, taints: ['dedicated=web:NoSchedule'] };
const wireMarks = { ...marks, taints: [{ key: 'dedicated', value: 'web', effect: 'NO_SCHEDULE' }] };
const slow = { delays: { provision: [1e6, 1e6] } };
const CLUSTERS = [
  {
    ...{ cloud: 'aks', group: 'rg', name: 'shop', past: {} },
    quotas: { standardDSv5Family: 192 },
    pools: [
      { name: 'web', count: 3, version: '1.32.9', ...marks },
      { name: 'mixed', sizes },
      { name: 'slow', count: 0, behaviour: slow },
    ],
  },
  { cloud: 'aks', group: 'rg', name: 'locked', pools: [{ name: 'web', count: 1 }] },
  {
    ...{ cloud: 'gke', name: 'games', location: 'europe-west4' },
    pools: [
      { name: 'web', count: 3, version: '1.32.9-gke.1130000', config: wireMarks },
      { name: 'slow', count: 0, behaviour: slow },
    ],
  },
  { cloud: 'gke', name: 'auto', autopilot: true, pools: [{ name: 'pool-1', count: 1 }] },
  {
    ...{ cloud: 'eks', name: 'media' },
    pools: [
      { name: 'web', count: 3, version: '1.32', fields: wireMarks },
      { name: 'slow', count: 0, behaviour: slow },
    ],
  },
  { cloud: 'vmss', name: 'kubeadm', sets: [{ name: 'slow', count: 1, behaviour: slow }] },
  { cloud: 'karpenter', name: 'batch', pools: [{ name: 'slow', replicas: 0, behaviour: slow }] },
];

let folder, cloud, app, opened, slots, command;

beforeEach(async () => {
  ({ folder, cloud } = await startCloud({ speed: 1000, latency: 0, buckets: false, clusters: CLUSTERS }));
  person.settings = { 'poolwatch.readOnlyClusters': ['*locked'] };
  ({ app, opened, slots, command } = openWindow());
});

const refOf = (name) => [...cloud.world.clusters.values()].find(({ context }) => context === name).ref;
const asked = (prompt) => person.asked.findLast((one) => one.prompt?.includes(prompt));
const labelsOf = ({ rows }) => rows.map((row) => row.split(':')[0]);
const viewOf = (id) => app.engines.real.operations.view(id);

async function accepted() {
  const { id } = opened.at(-1);
  await until(async () => {
    const { record } = await viewOf(id);
    expect((record.steps?.[0] ?? record).acceptedSeconds).not.toBeNull();
  });
  return id;
}

async function rowOf(pool) {
  await command('pin', { cluster: SHOP });
  const [pinned] = await slots.clusters.getChildren();
  const items = await Promise.all((await slots.clusters.getChildren(pinned)).map(({ row }) => row.item()));
  return items.find(({ label }) => label === pool);
}

describe('Cancel', () => {
  it("leaves a warning on the pool's row, and no error", async () => {
    await command('scale', { cluster: SHOP, pool: 'slow' }, '3');
    await command('cancel', { id: await accepted() });
    await until(async () => expect((await viewOf(opened[0].id)).record.outcome).toBe('cancelled'));
    await until(async () => expect((await rowOf('slow')).description).toContain('cancelled'));
    expect((await rowOf('slow')).iconPath.id).toBe('warning');
  });

  it.each([
    ['shop', 'cloud'],
    ['games', undefined],
    ['media', undefined],
    ['kubeadm', undefined],
    ['batch', undefined],
  ])('of a scale in %s is %s, and is refused before any question otherwise', async (name, way) => {
    await command('scale', { cluster: refOf(name), pool: 'slow' }, '3');
    const id = await accepted();
    expect((await viewOf(id)).cancels).toBe(way);
    person.shown = [];
    await command('cancel', { id });
    expect(person.shown).toEqual([expect.stringMatching(way ? /^Ask Azure to stop/ : /watching/)]);
    expect(person.shown[0].includes('[Stop the Operation]')).toBe(way !== undefined);
  });

  it('of a stepped scale that the cloud cannot stop sends no further step, and is offered once', async () => {
    await command('scaleInSteps', { cluster: refOf('games'), pool: 'slow' }, '6', ENTER, '0s');
    expect(asked('at a time').value).toBe('3');
    const id = await accepted();
    person.shown = [];
    await command('cancel', { id });
    expect(person.shown).toEqual([expect.stringMatching(/^Send no further step/)]);
    expect(await viewOf(id)).not.toHaveProperty('cancels');
  });
});

describe('a picker', () => {
  it('offers only the clusters where its command can work', async () => {
    const offered = async (name) => (await command(name, {}), labelsOf(asked('Choose a cluster')));
    for (const name of ['shop', 'locked', 'games', 'auto', 'media', 'kubeadm', 'batch'])
      await command('pin', { cluster: refOf(name) });
    const managed = ['games', 'media', 'shop'];
    for (const name of ['create', 'newScenario', 'benchmarkCopy', 'upgrade'])
      expect((await offered(name)).sort(), name).toEqual(managed);
    expect((await offered('planUpgrade')).sort()).toEqual([...managed, 'locked'].sort());
    expect(await offered('scale')).toEqual(expect.arrayContaining([...managed, 'batch']));
    expect(await offered('scale')).not.toContain('locked');
  });

  it("leaves out a run's pools, while they exist and from the history", async () => {
    const file = join(folder, 'stuck.poolwatch.yaml');
    writeFileSync(
      file,
      `cluster: ${SHOP}\nsteps:\n  - create: { count: 1 }\n  - scale: { count: 3, step: 1, pause: 1h }\n`,
    );
    await command('runScenario', { file });
    await until(() => expect(cloud.control.pools('shop')).toHaveLength(5));
    await command('delete', { cluster: SHOP });
    // The only system pool cannot be deleted.
    expect(labelsOf(asked('Choose a pool')).sort()).toEqual(['mixed', 'slow', 'web']);
    expect((await pastPools(app.engines.real)).map(({ pool }) => pool)).toEqual([undefined]);
  });
});

describe('Create Pool', () => {
  beforeEach(() => void (person.declines = ['Create']));

  it.each([
    ['shop', '1'],
    ['games', '3'],
    ['media', '1'],
  ])('in %s offers %s nodes, and shows what a copy inherits', async (name, count) => {
    const taint = ['Taints', 'more=yes:NoExecute'];
    await command('create', { cluster: refOf(name) }, 'fresh', 'Like web', ENTER, ...taint, 'Create');
    expect(asked('How many nodes').value).toBe(count);
    expect(asked('choose an option').rows).toContain('Node labels: team=web (inherited)');
    expect(person.shown).toEqual([
      expect.stringContaining('Labels: team=web\nTaints: dedicated=web:NoSchedule, more=yes:NoExecute\n'),
    ]);
  });

  it('asks a mixed pool for no count', async () => {
    await command('create', { cluster: SHOP }, 'fresh', 'Like mixed', 'Create');
    expect(asked('How many nodes')).toBeUndefined();
    expect(person.shown).toEqual([expect.stringContaining('Sizes: Standard_D4s_v5=2, Standard_D8s_v5=1')]);
  });

  it('keeps its answers through Back, Escape in an option, and a declined confirmation', async () => {
    await command(
      ...['create', { cluster: SHOP }, 'fresh', 'Like web', '2', 'Cloud tags', 'owner=me', 'Zones', ESCAPE],
      ...[BACK, BACK, BACK, 'other', ENTER, ENTER, 'Create', 'Spot', 'Create'],
    );
    expect(asked('Name the new pool')).toMatchObject({ value: 'fresh', back: false });
    expect(person.shown).toHaveLength(2);
    for (const text of person.shown) expect(text).toMatch(/^Create other with 2 nodes.*Like: web.*owner=me/s);
    expect(person.shown[1]).toContain('spot machines');
  });

  it('is open again after its plan is refused', async () => {
    await command(
      'create',
      { cluster: SHOP },
      'fresh',
      'Like web',
      '2',
      'Kubernetes version',
      '1.2',
      'Create',
    );
    expect(person.shown).toEqual([expect.stringContaining('Version 1.2 is not available')]);
    expect(person.asked.at(-1).rows).toContain('Kubernetes version: 1.2');
  });
});

describe('Benchmark a Copy', () => {
  beforeEach(() => void (person.declines = ['Run']));

  it.each([
    ['shop', 'mixed', ['Disk', '200']],
    ['games', 'web', ['Zones', 'a,b', ENTER]],
    ['media', 'web', ['Spot', ENTER, ENTER]],
  ])('in %s of %s comes to its confirmation with what it offers', async (name, pool, answers) => {
    await command('benchmarkCopy', { cluster: refOf(name), pool }, ...answers, ENTER);
    expect(person.shown).toEqual([expect.stringMatching(/^Run a copy of/)]);
    expect(person.shown[0]).not.toContain(' 0 ×');
  });

  it('refuses the value that the pool has, as it is typed', async () => {
    await command('benchmarkCopy', { cluster: refOf('media'), pool: 'web' }, 'Spot', 'no');
    expect(person.shown).toEqual(['web has that already. Give another value.']);
  });
});

describe('New Scenario', () => {
  const cases = ['shop', 'games', 'media'].flatMap((name) => TEMPLATES.map(({ label }) => [name, label]));
  it.each(cases)('writes for %s a file of "%s" that passes its dry run', async (name, template) => {
    const file = join(folder, 'new.poolwatch.yaml');
    await command('newScenario', { cluster: refOf(name) }, template, file);
    expect(person.shown).toEqual([]);
    const cli = commandLine();
    const preview = await cli.poolwatch('run', file, '--dry-run');
    expect(preview, cli.said()).toMatchObject({ dryRun: true });
    expect(preview.findings.filter(({ code }) => code !== 'NotChecked')).toEqual([]);
    if (name !== 'shop' || template !== '100 pools') return;
    // It has as many as the quota has room for.
    writeFileSync(file, readFileSync(file, 'utf8').replace(/pools: \d+/, `pools: ${preview.peak.pools + 1}`));
    const { findings } = await cli.poolwatch('run', file, '--dry-run');
    expect(findings.map(({ code }) => code)).toContain('QuotaShort');
  });

  it.each([
    ['cluster: nowhere\nsteps: [create]', ':1:10: '],
    ['cluster: games\nsteps:\n  - create: { count: 3 }\n  - scale: { count: 4 }', ':4:5: The scale to 4'],
    ['cluster: games\nvariants:\n  a: {}\n  b: { count: 1 }\nsteps: [create]', ':4:3: Variant b: '],
    ['cluster: games\nvariants:\n  a: {}\n  b: { cluster: locked }\nsteps: [create]', ':4:17: Variant b: '],
  ])('names the line that planning refuses in %j', async (text, place) => {
    const file = join(folder, 'bad.poolwatch.yaml');
    writeFileSync(file, text);
    await command('runScenario', { file });
    expect(person.shown).toEqual([expect.stringContaining(`bad.poolwatch.yaml${place}`)]);
  });
});

it('offers to remove machines only where there are some, and gives them no unknown state', async () => {
  await until(async () => expect((await rowOf('slow')).description).toContain('0/0 Ready'));
  expect((await rowOf('slow')).contextValue).not.toContain('remove-machines');
  expect((await rowOf('web')).contextValue).toContain('remove-machines');
  await command('removeMachines', { cluster: SHOP, pool: 'web' });
  expect(asked('Choose the machines').rows).toEqual(Array(3).fill(expect.stringMatching(/: Standard_\w+$/)));
});

it("names the pools of a finding in a cluster's upgrade, unless it holds for all", () => {
  const finding = (severity, message, pool) => ({ severity, message, pool, fix: 'Mend it.' });
  const findings = [
    ...['a', 'b', 'c'].map((pool) => finding('warning', 'All.', pool)),
    ...['a', 'c'].map((pool) => finding('warning', 'Two.', pool)),
    finding('blocker', 'One.', 'b'),
  ];
  const plans = Array(3).fill({ findings, warnings: ['Two.', 'More.'] });
  expect(upgradeRemarks({ plans, findings })).toEqual([
    'Blocker for b: One. Mend it.',
    'Warning: All. Mend it.',
    'Warning for a and c: Two. Mend it.',
    'More.',
  ]);
});

it('asks for the surge options only where the cloud takes them', async () => {
  person.declines = ['Upgrade'];
  await command('upgrade', { cluster: refOf('media'), pool: 'web' }, ENTER);
  expect(asked('choose an option')).toBeUndefined();
  await command('upgrade', { cluster: SHOP, pool: 'web' }, ENTER);
  expect(asked('choose an option').rows).toContain("Most extra nodes (surge): 1 (the pool's own)");
});

it('offers the strategies of an upgrade as a list', async () => {
  person.declines = ['Upgrade'];
  await command('upgrade', { cluster: refOf('games'), pool: 'web' }, ENTER, 'Strategy', 'blue-green', ENTER);
  expect(labelsOf(asked('Strategy'))).toEqual(['surge', 'blue-green', "Use surge (the pool's own)"]);
  expect(asked('choose an option').rows).toContain('Strategy: blue-green');
});

it('says how many nodes a failed pool has, and not only how many were asked for', async () => {
  cloud.control.behave('shop', 'web', { failure: { code: 'AllocationFailed', message: 'No room.' } });
  await command('scale', { cluster: SHOP, pool: 'web' }, '5');
  await until(async () => expect((await viewOf(opened[0].id)).record.controlPlane.state).toBe('failed'));
  await command('scale', { cluster: SHOP, pool: 'web' });
  expect(person.asked.at(-1).prompt).toBe('How many nodes in total? It has 3 of the 5 asked for.');
});

it("gives the Fleet page the editor's own remedy for a cluster with no context", async () => {
  const known = [{ engine: app.engines.real, ref: refOf('kubeadm') }];
  const host = {
    recorderFolders: () => [],
    readyWhen() {},
    knownClusters: async () => [Promise.resolve(known)],
  };
  const source = new FleetSource(host);
  source.receive({ type: 'period', days: 7 });
  await until(async () => {
    const { unreachable } = (await source.read(app.engines.all())).content.ranking;
    expect(unreachable[0].message).toMatch(/is linked to .* Link one from your kubeconfig\.$/);
  });
});

it('attaches to an operation that it already has by opening its panel', async () => {
  await command('scale', { cluster: SHOP, pool: 'slow' }, '1');
  const id = await accepted();
  await command('attach', { cluster: SHOP, pool: 'slow' });
  expect(opened).toEqual(Array(2).fill({ view: 'timing', id }));
});

it("names a change of an EKS group's limits for what it is, and exports, imports, compares and prunes it", async () => {
  await command('autoscale', { cluster: refOf('media'), pool: 'web' }, '2-7');
  const [{ id }] = opened;
  await until(async () => expect((await viewOf(id)).record.outcome).toBe('succeeded'));
  const cli = commandLine();
  expect(titleOf(await cli.poolwatch('show', id))).toBe('Limit web to between 2 and 7 nodes');

  const results = join(folder, 'results');
  mkdirSync(results);
  await cli.poolwatch('export', id, '--out', join(results, 'one.json'));
  await cli.poolwatch('export', id, '--out', join(folder, 'one.HTML'));
  expect(readFileSync(join(folder, 'one.HTML'), 'utf8')).toMatch(/^<!doctype html/i);
  await cli.poolwatch('export', id, '--out', join(folder, 'one.txt'));
  expect(cli.said()).toMatch(/one\.txt does not say which format.*add --format/);

  await command('prune', {}, '6m');
  expect(person.shown.at(-1)).toContain('m means minutes');
  await command('prune', {}, '2999-01-01');
  expect(person.shown.at(-1)).toBe('Deleted 1 operation.');
  await command('import', {}, 'A folder', results);
  expect(person.asked.at(-1)).toMatchObject({ canSelectFolders: true, canSelectFiles: false });
  expect(person.shown.at(-1)).toBe('Imported 1 operation.');
  await command('compare', {}, 'A folder', results, 'A folder', results, '5%');
  expect(opened.at(-1)).toEqual({ view: 'compare', baseline: results, candidate: results, threshold: 0.05 });
});

it("follows the forecast of the pool that a cluster's upgrade is at", async () => {
  cloud.control.behave('shop', 'web', slow);
  const { real } = app.engines;
  const request = { cluster: SHOP, request: { maxSurge: '2' }, options: {} };
  const { id, done, suspend } = await startUpgrade(await prepareUpgrade(real, request, user), user);
  expect(person.shown[0]).toContain('Settings for this upgrade: max surge 2.');
  expect(person.shown[0]).toContain('Left alone: system, mixed and slow already run 1.33.5.');
  await until(() => expect(app.activity.upgrading.get(id)?.outlook?.remaining).toBeGreaterThanOrEqual(0));
  expect(app.activity.running.size).toBe(0);
  expect((await pastPools(real)).map(({ pool }) => pool)).toEqual(['web']);
  await Promise.all([suspend(), done]);
});
