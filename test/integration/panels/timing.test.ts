import { expect, it } from 'vitest';
import { at, ended, polled, started } from '../../support/events';
import { engineAt, timingOf } from './support/journals';
import * as stories from './support/stories';
import { describePanel, eventually, flawsOf, section, textOf } from './support/suite';

const { finished, nodeName, QUOTA, scaleUp, story } = stories;
const [baseline, goal, sending, sent] = started();
const noAccess = { code: 'Forbidden', message: 'You may not watch nodes.' };
const busy = { code: 'OperationNotAllowed', message: 'Another operation is in progress.' };
const timeout = { code: 'Timeout', message: 'Still running after 30 min.' };
const after = (...events) => story({}, [...started(), ...events]);
const unsent = (...events) => story({}, [baseline, goal, ...events]);

/** A story, the second at which it is read, and what each clock and the rest of the page then say. */
const STATES = {
  preparing: [unsent(ended(99)), 0, '0.0 s Starts with the request', '0.0 s Starts with the request'],
  draining: [
    unsent({ type: 'cordoning', at: at(0), nodes: ['old'] }, ended(99)),
    5,
    '0.0 s Starts after the drain',
    'Starts after the drain',
  ],
  'waiting for a busy cloud': [
    unsent(sending, sent, { type: 'deferred', at: at(1), reason: 'busy', error: busy }, ended(99)),
    5,
    '0.0 s Starts once the request is accepted',
    '0.0 s',
    busy.message,
  ],
  refused: [
    unsent(sending, sent, { type: 'refused', at: at(0.4), error: QUOTA }, ended(1)),
    9,
    'Failed',
    '— No nodes to time',
    `QuotaExceeded ${QUOTA.message}`,
  ],
  'the control plane last': [
    stories.scaleDown(),
    99,
    'Stopped last 71.0 s Azure finished 70.95–71.05 s, timed by Azure',
    'Nodes 47.0 s 2 Ready 46.90–47.00 s, observed',
    'Azure +24.0 s',
  ],
  'too close': [scaleUp({ nodesAt: 62.02 }), 99, 'plane 62.0 s', 'Nodes 62.0 s', 'Too close to call'],
  failed: [stories.cloudFails(), 99, '48.0 s Failed', '64.0 s 5 of 5 Ready', 'Azure failed'],
  'the nodes timed out': [stories.stuckNodes(), 400, '88.0 s', 'over 5 min 00 s Timed out at 4 of 7 Ready'],
  'the cloud timed out': [
    after(
      polled(1800.1, { state: 'running' }),
      { type: 'timed-out', at: at(1800.2), clock: 'controlPlane', error: timeout },
      ended(9000),
    ),
    1801,
    'over 30 min 00 s Timed out',
    '30 min',
    timeout.message,
  ],
  cancelled: [
    after(finished(20, { state: 'cancelled' }), { type: 'nodes-cancelled', at: at(21) }, ended(21)),
    99,
    '20.0 s Cancelled',
    '— Cancelled',
  ],
  'Kubernetes unavailable': [
    story({}, [
      { type: 'nodes-unavailable', at: at(-1), error: noAccess },
      ...started().slice(2),
      finished(30),
      ended(31),
    ]),
    99,
    '30.0 s Azure finished',
    '— Kubernetes cannot be watched',
    noAccess.message,
  ],
  interrupted: [
    after({ type: 'interrupted', at: at(9), reason: 'stopped', message: 'You stopped watching.' }),
    99,
    '— Not watched to the end',
    '— Not watched to the end',
    'You stopped watching.',
  ],
  'an autoscaler’s change': [
    story({ origin: 'noticed' }, [
      baseline,
      goal,
      { type: 'attached', at: at(0), operation: null, age: { low: 0, best: 0, high: 0 } },
      ended(99),
    ]),
    5,
    '— No cloud operation to time',
    '1 of 2 Ready',
    'Timed from the first sign of the change',
  ],
};

describePanel('the timing panel', (open) => {
  const show = async (told, seconds?, earlier = []) =>
    open(await engineAt([...earlier, told], seconds), timingOf(told));

  it.each(Object.keys(STATES))('says where each clock stands: %s', async (name) => {
    const [told, seconds, controlPlane, nodes, elsewhere = 'Details'] = STATES[name];
    const { page } = await show(told, seconds);
    expect(await textOf(page.locator('.clock.controlPlane'))).toContain(controlPlane);
    expect(await textOf(page.locator('.clock.nodes'))).toContain(nodes);
    expect(await textOf(page.locator('main'))).toContain(elsewhere);
    expect(await page.locator('main').innerHTML()).not.toMatch(/NaN|undefined|null|Infinity/);
  });

  it('says what a drain has left, with no empty chart and no promise that the cloud goes on', async () => {
    const progress = '2 pods still to leave old.';
    const drain = unsent(
      { type: 'cordoning', at: at(0), nodes: ['old'] },
      { type: 'draining', at: at(1), progress },
      ended(99),
    );
    const { page } = await open(await engineAt([drain], 5), timingOf(drain));
    await page.getByText(progress).waitFor();
    expect(await page.locator('.race').count()).toBe(0);
    expect(await page.locator('[title*="Ask Azure"]').count()).toBe(0);
  });

  it('does not offer to cancel another tool’s change', async () => {
    const { page } = await show(scaleUp({ origin: 'attached' }), 5);
    expect(await textOf(page.locator('.clock.controlPlane'))).toContain('Azure is at work');
    expect(await page.getByRole('button', { name: 'Cancel' }).count()).toBe(0);
  });

  it('draws both clocks, the gap and the slowest node on one axis', async () => {
    const { page } = await show(scaleUp());
    const selectors = ['.race .bar.controlPlane', '.race .bar.nodes', '.bar.gap', '.marks .point.ready'];
    const [cloud, nodes, gap, slowest] = await Promise.all(
      selectors.map((s) => page.locator(s).first().boundingBox()),
    );
    const end = ({ x, width }) => x + width;
    expect(cloud.x).toBe(nodes.x);
    expect(cloud.width / nodes.width).toBeCloseTo(62 / 75.3, 2);
    expect(gap.x).toBeCloseTo(end(cloud), 0);
    expect(end(gap)).toBeCloseTo(end(nodes), 0);
    expect(slowest.x + slowest.width / 2).toBeCloseTo(end(nodes), 0);
  });

  it('gives its charts in words, the slowest node first', async () => {
    const { page } = await show(scaleUp());
    const words = (name) => section(page, name).getByRole('img').first().getAttribute('aria-label');
    expect(await words('Ready nodes')).toBe(
      'Ready nodes over time: 3 at the start, 5 when Azure finished, 8 from 75.3 s on',
    );
    expect(await words('Each node')).toMatch(
      /^Allocating and booting the machine: 49.7 s. Waiting for the network plugin: 21.1 s. Waiting for start-up taints and devices: 4.5 s/,
    );
    const times = await section(page, 'Each node').locator('.value').allTextContents();
    expect(times).toEqual(['75.3 s', '69.6 s', '63.9 s', '60.4 s', '54.7 s']);
  });

  it('tells a node that is never Ready from a machine that never registers', async () => {
    const { page } = await show(stories.stuckNodes());
    const rows = await Promise.all(
      (await section(page, 'Each node').getByRole('listitem').all()).map(textOf),
    );
    expect(rows).toEqual([
      `${nodeName(4)} Registered Was still waiting for the Ready condition (KubeletNotReady) Pod not Ready: kube-system/azure-cns-x7k2p (ImagePullBackOff) NetworkNotReady: cni plugin not initialized`,
      `${nodeName(5)} No node The machine exists, but has not registered`,
      '1 more node Awaited',
      `${nodeName(3)} 74.0 s`,
    ]);
  });

  it('shows an upgrade’s stages, its lowest capacity and the budget that blocks it', async () => {
    const text = await textOf((await show(stories.upgrade(), 190)).page.locator('main'));
    expect(text).toContain('A disruption budget blocks the drain shop/checkout');
    expect(text).toContain('Lowest Ready capacity: 2 of 3');
    expect(text).toContain('3 of 3 Ready, 2 to go');
    expect(text).toContain('1 not begun, 1 draining, 2 Ready');
  });

  it('shows each NodeClaim’s phases', async () => {
    const { page } = await show(stories.karpenter(), 40);
    expect(await textOf(section(page, 'NodeClaims').getByRole('list'))).toBe(
      'work-m2q7z Registered Waits for the condition initialized work-4xk9d 39.0 s',
    );
  });

  it('sets an operation against earlier ones, and keeps the sandbox apart', async () => {
    const earlier = [...stories.history(12, { sandbox: 'one' }), ...stories.history(3)];
    const { page } = await show(scaleUp({ sandbox: 'one' }), 63, earlier);
    await eventually(() => textOf(page.locator('.clock.nodes'))).toContain('Usually 69.8 s');
    expect(await textOf(section(page, 'Against earlier operations'))).toContain(
      '12 operations like this one Control plane +1% against 61.2 s',
    );
    expect(await textOf(page.locator('header'))).toContain('Sandbox');
  });

  it('shows markup from a cloud as text', async () => {
    const text = (plain) => `${plain}"><img src=x onerror=alert(1)><b id=forged>${'x'.repeat(200)}`;
    const panel = await show(stories.stuckNodes({ text }));
    const shown = await panel.page.locator('main').textContent();
    for (const plain of [
      'work',
      nodeName(4),
      nodeName(5),
      'NodesNotRegistered',
      'cni plugin not initialized',
    ])
      expect(shown).toContain(text(plain));
    expect(await panel.page.locator('img, #forged').count()).toBe(0);
    expect(await flawsOf(panel)).toEqual([]);
  });

  it.each([
    ['finished', () => show(scaleUp({ to: 20, sandbox: 'one' }), 99, stories.history(5, { sandbox: 'one' }))],
    ['upgrading', () => show(stories.upgrade(), 190)],
    ['in steps', ([parent, ...steps] = stories.progressive()) => show(parent, 150, steps)],
    ['not found', async () => open(await engineAt([]), timingOf(scaleUp()))],
  ])('is accessible in every theme, and fits 320 px: %s', async (_name, opening) => {
    expect(await flawsOf(await opening())).toEqual([]);
  });
});
