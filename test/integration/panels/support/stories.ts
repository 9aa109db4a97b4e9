// Operations told as events. What a panel shows of one is whatever the real fold makes of them.
import { at, ended, intent, node, notReady, polled, seen, started } from '../../../support/events';

const KUBELET = 'the Ready condition (KubeletNotReady)';
const TAINT = 'the taint node.cloudprovider.kubernetes.io/uninitialized to be removed';

export const nodeName = (index) => `aks-work-31415926-vmss${index.toString(36).padStart(6, '0')}`;
const nodes = (count, overrides = {}) =>
  Array.from({ length: count }, (_, i) => node(nodeName(i), overrides));

/** Evenly spread over 0 to 1, in no order, and the same on every run. */
export const scatter = (index) => (index * 0.618_034) % 1;

let told = 0;

export function story(overrides, events) {
  const id = `20260105-100000-${String(++told).padStart(7, '0')}`;
  return { header: intent({ id, ...overrides }), events: events.toSorted((a, b) => a.at.mono - b.at.mono) };
}

export const finished = (seconds, status = {}) =>
  polled(seconds + 0.5, { state: 'succeeded', serverSeconds: seconds - 0.04, ...status });

function joins(name, registered, ready, schedulable, overrides = {}) {
  return [
    seen(registered, [notReady(name, { waitingFor: KUBELET, ...overrides })]),
    seen(ready, [node(name, { waitingFor: TAINT, ...overrides })]),
    seen(schedulable, [node(name, overrides)]),
  ];
}

const scale = (from, to) => ({ change: { action: 'scale', pool: 'work', count: to }, from, to });
const awaiting = (from, to) => started({ nodes: nodes(from), goal: { type: 'ready', expected: to } });

/** The first new node is the slowest, and is schedulable at `nodesAt`. */
export function scaleUp({ from = 3, to = 8, controlPlaneAt = 62, nodesAt = 75.3, ...overrides } = {}) {
  const arrivals = Array.from({ length: to - from }, (_, index) => {
    const end = nodesAt * (1 - 0.32 * scatter(index));
    return joins(nodeName(from + index), end * (0.66 + 0.1 * scatter(index * 3)), end * 0.94, end);
  });
  return story({ ...scale(from, to), ...overrides }, [
    ...awaiting(from, to),
    ...arrivals.flat(),
    finished(controlPlaneAt),
    ended(Math.max(controlPlaneAt + 0.5, nodesAt) + 0.1),
  ]);
}

export function scaleDown() {
  const goal = { type: 'at-most', expected: 2, poweredOnly: false, leaving: [] };
  const leaves = (index, start) => [
    seen(start, [node(nodeName(index), { cordoned: true, waitingFor: 'an uncordon (it is cordoned)' })]),
    seen(start + 24, [notReady(nodeName(index), { cordoned: true })]),
    seen(start + 38, [], [nodeName(index)]),
  ];
  const events = [...started({ nodes: nodes(4), goal }), ...leaves(2, 6), ...leaves(3, 9)];
  return story(scale(4, 2), [...events, finished(71), ended(72)]);
}

/** One node joins, one is never Ready, one machine never registers, and one never comes. */
export function stuckNodes({ text = (plain) => plain } = {}) {
  const stuck = text(nodeName(4));
  const diagnosis = {
    node: stuck,
    events: [text('NetworkNotReady: cni plugin not initialized')],
    daemonSetPods: [text('kube-system/azure-cns-x7k2p (ImagePullBackOff)')],
    podsToEvict: 0,
    blockedBy: [],
  };
  const error = { code: text('NodesNotRegistered'), message: text('4 of 7 nodes were Ready after 5 min.') };
  const overrides = { ...scale(3, 7), change: { action: 'scale', pool: text('work'), count: 7 } };
  return story({ ...overrides, warnings: [text('One machine was already broken at the start.')] }, [
    ...awaiting(3, 7),
    ...joins(nodeName(3), 55, 70, 74),
    seen(61, [notReady(stuck, { waitingFor: text(KUBELET) })]),
    finished(88),
    { type: 'diagnosis', at: at(120), nodes: [diagnosis], unregistered: [text(nodeName(5))] },
    { type: 'timed-out', at: at(300), clock: 'nodes', error },
    ended(300.1),
  ]);
}

export const QUOTA = {
  code: 'QuotaExceeded',
  message: 'The change would exceed the approved standardDDSv5Family cores quota in westus3. Request more.',
};

export function cloudFails(overrides = {}) {
  return story({ ...scale(3, 5), ...overrides }, [
    ...awaiting(3, 5),
    ...joins(nodeName(3), 40, 52, 55),
    ...joins(nodeName(4), 44, 60, 64),
    finished(48, { state: 'failed', error: QUOTA }),
    ended(64.1),
  ]);
}

/** Rolled in place behind a surge node; a budget holds the second drain from 150 s to 230 s. */
export function upgrade() {
  const cordon = { cordoned: true, waitingFor: 'an uncordon (it is cordoned)' };
  const rolls = (index, start, drained) => [
    seen(start, [node(nodeName(index), { ...cordon, onTarget: false })]),
    seen(drained, [notReady(nodeName(index), { cordoned: true, onTarget: false })]),
    seen(drained + 45, [node(nodeName(index))]),
  ];
  const blockedBy = [{ pod: 'shop/checkout-6d5f', budget: 'shop/checkout' }];
  const blocked = { node: nodeName(1), events: [], daemonSetPods: [], podsToEvict: 2, blockedBy };
  return story({ change: { action: 'upgrade', pool: 'work', to: '1.34.1' }, from: 3, to: 3 }, [
    ...started({ nodes: nodes(3, { onTarget: false }), goal: { type: 'upgraded', expected: 3 } }),
    ...joins(nodeName(9), 48, 62, 66),
    ...rolls(0, 70, 95),
    ...rolls(1, 138, 235),
    { type: 'diagnosis', at: at(150), nodes: [blocked], unregistered: [] },
    { type: 'diagnosis', at: at(230), nodes: [], unregistered: [] },
    ...rolls(2, 284, 305),
    seen(355, [node(nodeName(9), cordon)]),
    seen(380, [], [nodeName(9)]),
    finished(402),
    ended(403),
  ]);
}

export function karpenter() {
  const phases = ['created', 'launched', 'registered', 'initialized', 'ready'];
  const claim = (name, times) =>
    times.map((seconds, index) => {
      const reached = Object.fromEntries(phases.slice(0, index + 1).map((phase) => [phase, null]));
      const waitingFor = index < 4 ? `the condition ${phases[index + 1]}` : null;
      const changed = [{ name, pool: 'work', node: null, reached, waitingFor }];
      return { type: 'claims', at: at(seconds), since: at(seconds), allowance: 0.1, live: true, changed };
    });
  return story({ ...scale(0, 2), cluster: 'kube:edge', cloud: 'Karpenter' }, [
    ...awaiting(0, 2),
    ...claim('work-4xk9d', [0.6, 5, 27, 38, 39]),
    ...claim('work-m2q7z', [0.7, 7, 31, 46, 47]),
    ...joins('ip-10-0-1-17', 27, 36, 38),
    ...joins('ip-10-0-2-93', 31, 43, 46),
    finished(7),
    ended(47.1),
  ]);
}

/** Moves a story later in time. */
export function delayed({ header, events }, seconds) {
  const later = (key, value) =>
    ['at', 'since', 'sentAt'].includes(key) ? at(value.mono - at(0).mono + seconds) : value;
  return JSON.parse(JSON.stringify({ header, events }), later);
}

/** From 3 to 9 in three steps, 100 s apart. The parent comes first. */
export function progressive() {
  const parent = story({ ...scale(3, 9), plannedSteps: [5, 7, 9] }, []);
  const steps = [75, 66, 81].map((nodesAt, index) => {
    const counts = { from: 3 + 2 * index, to: 5 + 2 * index };
    return delayed(
      scaleUp({ ...counts, controlPlaneAt: 60, nodesAt, parent: parent.header.id }),
      index * 100,
    );
  });
  parent.events = [
    ...steps.map(({ header }) => ({ type: 'step', at: header.at, id: header.id })),
    ended(282),
  ];
  return [parent, ...steps];
}

/** Scale-ups of one pool, a day apart and ending yesterday. Its image, then its version, changes on the way. */
export function history(count, overrides = {}) {
  return Array.from({ length: count }, (_, index) => {
    const late = index >= count * 0.7;
    const environment = {
      ...intent().environment,
      kubernetesVersion: late ? '1.34.1' : '1.33.5',
      nodeImage: `AKSUbuntu-2204gen2containerd-2025${index >= count * 0.3 ? 12 : 11}.06.0`,
    };
    const times = {
      controlPlaneAt: 56 + 10 * scatter(index),
      nodesAt: (late ? 76 : 64) + 9 * scatter(index * 7),
    };
    return delayed(scaleUp({ ...times, environment, ...overrides }), (index - count) * 86_400);
  });
}
