import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { beforeEach, expect, it, onTestFinished, vi } from 'vitest';
import { createEngine } from '../../../src/app/engine';
import { rangeOf } from '../../../webview/startup/period';
import { at, DAY, HOUR, lastNight, list, node } from '../../unit/look-back/objects';
import { serveCluster } from './support/cluster';
import { describePanel, eventually, flawsOf, section, textOf, verdict } from './support/suite';

const editor = vi.hoisted(() => ({
  readyWhen: () => [],
  saveReport: vi.fn(async () => {}),
  run: vi.fn(async () => {}),
}));

// The stage has no dialogs or commands of the editor's, which only this panel asks for.
vi.mock('../../../src/editor/panels/presenter', async (original) => ({
  Presenter: class extends (await original()).Presenter {
    constructor(target, surface) {
      super(target, { ...surface, startup: editor });
    }
  },
}));

const MARKUP = '<img src=x onerror=alert(1)>';

/** The objects' zero is 10:00 UTC, so these registered at 17:00 and 23:00 the day before, and at 07:00. */
const batch = [-17, -11, -3].map((hours, index) =>
  node(`batch-${index}`, { pool: 'batch', created: hours * HOUR, ready: 40 + 10 * index, seen: 900 }),
);

async function home() {
  const folder = await mkdtemp(join(tmpdir(), 'poolwatch-startup-'));
  onTestFinished(() => rm(folder, { recursive: true, force: true }));
  const env = { HOME: folder, POOLWATCH_HOME: folder, KUBECONFIG: join(folder, 'config') };
  return { folder, env, engine: createEngine({ env }) };
}

const button = (page, name) => page.getByRole('button', { name, exact: true });
const period = (page, name) => page.getByRole('radio', { name }).check();
const said = (locator) => eventually(() => textOf(locator));
const nodeNames = (page) => eventually(() => page.locator('#nodes .name').allInnerTexts());

it("takes last night in the reader's time zone, when the clocks go forward too", () => {
  vi.stubEnv('TZ', 'America/New_York');
  onTestFinished(() => void vi.unstubAllEnvs());
  // It is 22:00 on 8 March there.
  expect(rangeOf({ name: 'night' }, '2026-03-09T02:00:00Z')).toEqual({
    since: Date.parse('2026-03-07T18:00-05:00') / 1000,
    until: Date.parse('2026-03-08T08:00-04:00') / 1000,
  });
});

describePanel('the Start-up panel', (open) => {
  beforeEach(() => void vi.clearAllMocks());

  async function openDump(objects) {
    const { folder, engine } = await home();
    const file = join(folder, 'dump.json');
    await writeFile(file, typeof objects === 'string' ? objects : JSON.stringify(list(objects)));
    return { file, ...(await open(engine, { view: 'startup', files: [file] })) };
  }

  async function openCluster(answers, target = {}) {
    const { env, engine } = await home();
    const asked = await serveCluster(env.KUBECONFIG, [...lastNight(), ...batch], answers);
    return {
      asked,
      ...(await open(engine, { view: 'startup', cluster: 'kube:prod', sandbox: false, ...target })),
    };
  }

  it('ranks the pools, explains a phase, a node and a pod, and says what waits', async () => {
    const panel = await openDump([...lastNight(), ...batch, node('odd', { pool: MARKUP, ready: 5 })]);
    const { page } = panel;
    expect(await verdict(page)).toMatch(/^In work, the slowest pool, most of the time goes to allocating/);
    const pools = section(page, 'A typical start').locator('.name');
    expect(await pools.allInnerTexts()).toEqual(['work', 'batch', 'system', MARKUP]);
    await button(page, 'Waiting for the network plugin').press('Enter');
    expect(await textOf(section(page, 'Phases in work'))).toMatch(
      /Held by the DaemonSet kube-system\/cilium on 6 of 6 nodes.*Held by the pull of shop\/web:41/,
    );

    await button(page, 'shop/web-5').press('Enter');
    const story = page.getByRole('group', { name: 'The wait of shop/web-5' });
    expect(await textOf(story)).toMatch(/4 Insufficient cpu.*shop\/web:41, 2 min 5 s/);
    await button(story, 'work-3817-5').press('Enter');
    await nodeNames(page).toEqual(['work-3817-5']);
    await button(page.locator('#nodes'), 'work-3817-5').press('Enter');
    expect(await textOf(page.getByRole('group', { name: 'The start of work-3817-5' }))).toMatch(
      /Waiting for the network plugin 24 s Held by the DaemonSet kube-system\/cilium.*Registered 5 Jan 2026, 10:05:53/,
    );

    await button(page, '1 pod waiting when the dump was saved').press('Enter');
    expect(await textOf(page.locator(':focus'))).toMatch(
      /shop\/train-0.*Insufficient memory.*max node group/,
    );

    await button(page, 'batch 3 nodes').press('Enter');
    await nodeNames(page).toEqual(['batch-2', 'batch-1', 'batch-0']);
    const trend = await section(page, 'batch over time').getByRole('img').all();
    expect(await Promise.all(trend.map((bar) => bar.getAttribute('aria-label')))).toEqual(
      [40, 50, 60].map((seconds) => expect.stringContaining(`: 1 node, ${seconds} s.`)),
    );
    await button(page, 'batch-1').press('Enter');
    await period(page, 'Custom');
    expect(await page.locator('img').count()).toBe(0);
    expect(await flawsOf(panel)).toEqual([]);
  });

  it('leads with the nodes that are stuck, and says what the pools are compared on', async () => {
    const stuck = node('stuck', { pool: 'nocni', status: 'False', ready: 0, seen: 900 });
    const panel = await openDump([...lastNight(), stuck]);
    const { page } = panel;
    expect(await verdict(page)).toMatch(
      /^In nocni, 1 node has not finished starting: it takes at least 15 min/,
    );
    expect(await textOf(section(page, 'A typical start'))).toMatch(
      /still starting nocni.*at least 15 min.*From a pending pod to a Ready pod work.*From the node's registration to a Ready node system/,
    );
    await button(page.locator('#nodes'), 'stuck').press('Enter');
    expect(await textOf(page.getByRole('group', { name: 'The start of stuck' }))).toContain(
      'Waiting for the network plugin at least 15 min',
    );
    expect(await flawsOf(panel)).toEqual([]);
    await button(page, 'system 2 nodes').press('Enter');
    await said(section(page, 'Phases in system')).toMatch(/From registered to ready\.$/);
  });

  it('filters by time with no new request, exports that period, and keeps it while hidden', async () => {
    const { page, asked, hide, show } = await openCluster({});
    await button(page, 'Export HTML…').waitFor();
    const requests = asked.length;
    await period(page, 'Last night');
    await nodeNames(page).toEqual(['batch-2', 'batch-1']);
    await button(page, 'Export Markdown…').click();
    await eventually(() => editor.saveReport.mock.calls).toMatchObject([
      [{ cluster: 'kube:prod' }, { since: at(-16 * HOUR), until: at(-2 * HOUR) }, 'md'],
    ]);

    await hide();
    await show();
    await nodeNames(page).toEqual(['batch-2', 'batch-1']);
    await period(page, 'Custom');
    await page.getByLabel('To', { exact: true }).fill('2026-01-04T17:30');
    await said(page.locator('main')).toContain('From must be earlier than To.');
    await page.getByLabel('From', { exact: true }).fill('2026-01-04T17:10');
    await eventually(() => verdict(page)).toBe('No node registered in this period; 11 did at other times.');
    await button(page, 'Show all nodes').click();
    await eventually(() => verdict(page)).toMatch(/^In work/);
    expect(asked).toHaveLength(requests);
  });

  it('shows figures before slower sources answer, and names the rights that are missing', async () => {
    let answer;
    const answers = { pods: new Promise((resolve) => (answer = resolve)), events: 403 };
    const { page, seen } = await openCluster(answers, { pool: 'work' });
    expect(await verdict(page)).toBe('Found 6 nodes in 1 pool, typically ready 24 s after they registered.');
    expect(await textOf(section(page, 'Phases in work'))).toMatch(/Waiting for the network plugin 6 24 s/);
    await page.getByText('Still reading pods…').waitFor();
    expect(await button(page, 'Export HTML…').count()).toBe(0);
    answer(200);
    await section(page, 'Waiting now').waitFor();
    await button(page, '1 source could not be read').click();
    expect(await textOf(page.locator(':focus'))).toContain('Events may not be listed with your rights');
    await button(page, 'All pools').click();
    await eventually(() => seen.links).toEqual([{ view: 'startup', cluster: 'kube:prod', sandbox: false }]);

    answers.nodes = 401;
    await button(page, 'Refresh').click();
    await said(page.getByRole('alert').first()).toMatch(/The refresh failed.*Sign in again/);
    expect(await page.locator('#nodes .name').count()).toBe(6);
    delete answers.nodes;
    delete answers.events;
    await button(page, 'Try Again').click();
    await eventually(() => verdict(page)).toContain('allocating and booting the machine');
    expect(await page.locator('.notice').count()).toBe(0);
  });

  it('names the cause and the remedy when nothing can be read', async () => {
    const { page, file } = await openDump('NAME STATUS AGE\nn1 Ready 3d\n');
    await said(page.getByRole('alert')).toMatch(/The dump could not be read.*dump\.json.*kubectl get nodes/);
    await writeFile(file, JSON.stringify(list(batch)));
    await button(page, 'Try Again').click();
    expect(await verdict(page)).toMatch(/^In batch/);

    const stopped = await openCluster({}, { sandbox: true });
    await button(stopped.page, 'Start the Sandbox').click();
    await eventually(() => editor.run.mock.calls).toMatchObject([['startSandbox', {}]]);
    expect(stopped.asked).toEqual([]);
  });

  it('reaches any of 5,000 nodes, a page at a time', async () => {
    const nodes = Array.from({ length: 5000 }, (_, index) =>
      node(`n-${index}`, { created: index * 60 - 4 * DAY, ready: index === 77 ? 300 : 20, seen: 900 }),
    );
    const { page } = await openDump(nodes);
    const [first, pager] = [page.locator('#nodes .name').first(), page.locator('#nodes').getByRole('status')];
    await said(first).toBe('n-77');
    await page.getByRole('radio', { name: 'Newest' }).check();
    await said(first).toBe('n-4999');
    await button(page, 'Next nodes').click();
    await said(pager).toBe('11 to 20 of 5000');
    expect(await textOf(first)).toBe('n-4989');
    await page.getByRole('searchbox').pressSequentially('N-4321');
    await nodeNames(page).toEqual(['n-4321']);
  });
});
