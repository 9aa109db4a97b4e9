import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { createEngine } from '../../../src/app/engine';
import { listOperations } from '../../../src/app/history';
import { importResults } from '../../../src/app/results';
import { store } from '../../support/recorded';
import { contentsOf, homes } from '../../unit/fleet/support';
import { DAY, HOUR, node, ZERO } from '../../unit/look-back/objects';
import { serveCluster } from './support/cluster';
import { describePanel, eventually, flawsOf, section, textOf, verdict } from './support/suite';

const MARKUP = '<img src=x onerror=alert(1)>';
const PROD = { cluster: 'kube:prod', sandbox: false };
const NOW = Math.floor(Date.now() / 1000);

const said = (locator) => eventually(() => textOf(locator));
const nodeNames = (page) =>
  eventually(async () => (await page.locator('#nodes .name').allInnerTexts()).sort());

/** `kube:prod`, whose one node came two hours ago. */
function serveProd({ env }, answers = {}) {
  const created = NOW - 2 * HOUR - ZERO;
  return serveCluster(env.KUBECONFIG, [node('stays', { created, ready: 25 })], answers, Date.now());
}

/** A scale-up on each of the last fourteen days. */
function fortnight(folder, { before, after = before, ...where }) {
  for (let day = 0; day < 14; day++) {
    const names = [`${where.pool}-${day}`];
    store(folder, {
      ...where,
      names,
      registered: NOW - day * DAY - 5 * HOUR,
      ready: (day < 7 ? after : before) + (day % 7),
    });
  }
}

describePanel("a recorder's history", (open) => {
  it('joins the cluster whose nodes it saw, and stays when that cannot be reached', async () => {
    const places = homes();
    const { shared, other, engine } = places;
    const answers = {};
    await serveProd(places, answers);
    const { id } = store(shared, { registered: NOW - DAY, names: ['gone'], old: 'uid-stays' });
    // Another cluster, made from the same template at the same moment.
    store(other, { registered: NOW - 2 * HOUR, names: ['stays', 'foreign'], uid: (name) => `other-${name}` });
    const before = contentsOf(shared);
    const host = { recorderFolders: () => [shared, other] };

    const trend = await open(engine(), { view: 'trend', ...PROD, pool: 'work' }, { host });
    await said(trend.page.locator('main')).toContain(
      `1 operation This includes what was recorded as kube:in-cluster in ${shared}.`,
    );
    const timing = await open(engine(), { view: 'timing', id }, { host });
    expect(await textOf(timing.page.locator('header'))).toContain(`Recorded in ${shared}`);
    const reached = await open(engine(), { view: 'startup', ...PROD }, { host });
    await nodeNames(reached.page).toEqual(['gone', 'stays']);

    let answer;
    answers.nodes = new Promise((resolve) => (answer = resolve));
    const { page } = await open(engine(), { view: 'startup', ...PROD }, { host });
    await nodeNames(page).toEqual(['gone']);
    answer(401);
    await said(page.getByRole('alert').first()).toMatch(/recorded history alone.*Kubernetes rejected/);
    await nodeNames(page).toEqual(['gone']);

    const foreign = await open(
      engine(),
      { view: 'startup', cluster: 'kube:in-cluster', sandbox: false, folder: other },
      { host },
    );
    await nodeNames(foreign.page).toEqual(['foreign', 'stays']);
    expect(contentsOf(shared)).toEqual(before);
  });

  it('shows from an imported export, each node and operation once', async () => {
    const places = homes();
    const { root, home, shared, engine } = places;
    await serveProd(places);
    store(shared, { registered: NOW - DAY, names: ['gone'] });
    for (const [folder, cluster] of [[shared], [home, PROD.cluster]])
      store(folder, { cluster, registered: NOW - 2 * HOUR, names: ['stays'] });
    const file = join(root, 'history.json');
    const recorder = createEngine({ env: { POOLWATCH_HOME: shared } });
    writeFileSync(file, JSON.stringify(await listOperations(recorder, {}, { limit: 10 })));
    await importResults(engine(), [file]);
    await nodeNames((await open(engine(), { view: 'startup', ...PROD })).page).toEqual(['gone', 'stays']);
    const { page } = await open(engine(), { view: 'trend', ...PROD, pool: 'work' });
    await said(page.locator('header')).toContain('2 operations');
  });
});

describePanel('the Fleet page', (open) => {
  it('ranks by time and by change, while one cluster fails and a folder is missing', async () => {
    const places = homes();
    const { shared, other } = places;
    await serveProd(places);
    fortnight(shared, { pool: 'work', before: 20, after: 55, old: 'uid-stays' });
    fortnight(shared, { cluster: 'kube:lab', pool: 'gpu', before: 200 });
    fortnight(shared, { cluster: 'aks:s/g/shop', pool: 'web', before: 120, after: 70 });
    store(shared, { cluster: 'aks:s/g/shop', pool: MARKUP, registered: NOW - 20 * DAY, names: ['odd'] });
    const engine = places.engine();
    const known = ['kube:lab', 'kube:prod'].map((ref) => ({ engine, ref }));
    const host = {
      recorderFolders: () => [shared, other],
      knownClusters: async () => [Promise.resolve(known)],
    };
    const panel = await open(engine, { view: 'fleet' }, { host });
    const { page, seen } = panel;
    const rows = () =>
      eventually(async () => Promise.all((await page.locator('tbody tr').all()).map(textOf)));
    await rows().toEqual([
      'gpu lab recorded 7 4 min 23 s No clear change',
      'web shop recorded 7 2 min 13 s 50 s faster 3 min 3 s to 2 min 13 s',
      'work prod 8 118 s 35 s slower 83 s to 118 s',
      `${MARKUP} shop recorded 0 — Too few starts`,
    ]);
    expect(await verdict(page)).toMatch(
      /gpu in lab: typically 4 min 23 s. One pool is slower.*work in prod, by 35 s/,
    );
    expect(await textOf(section(page, 'Clusters that could not be read'))).toMatch(/lab: .*history alone/);
    expect(await textOf(page.locator('main'))).toContain(`${other} could not be read`);

    await page.getByRole('radio', { name: 'Change' }).check();
    await eventually(() => page.getByRole('rowheader').allInnerTexts()).toEqual([
      'work',
      'gpu',
      MARKUP,
      'web',
    ]);
    await page.getByRole('button', { name: 'work' }).click();
    await eventually(() => seen.links).toEqual([{ view: 'startup', ...PROD, pool: 'work' }]);
    expect(await flawsOf(panel)).toEqual([]);
    await page.getByRole('radio', { name: '30 days' }).check();
    await eventually(() => verdict(page)).toContain('too few starts to tell a change');
    expect(await textOf(page.locator('main'))).not.toMatch(/Change|Too few starts|Rank by/);
  });

  it('says how to begin when nothing is known', async () => {
    const { page } = await open(
      homes().engine(),
      { view: 'fleet' },
      { host: { knownClusters: async () => [] } },
    );
    await said(page.locator('main')).toContain('No pool is known yet.');
  });
});
