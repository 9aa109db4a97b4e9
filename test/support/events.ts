import { DEFAULT_READINESS } from '../../src/core/pools/readiness';

/** Builders of an operation's events, for tests of the fold and the journal. Zero is at `EPOCH`. */

export const EPOCH = Date.parse('2026-01-05T10:00:00Z') / 1000;

export function at(seconds, overrides = {}) {
  return {
    process: 'first',
    mono: 100 + seconds,
    wall: EPOCH + seconds,
    uptime: 5000.25 + seconds,
    ...overrides,
  };
}

export function stamp(seconds) {
  return new Date(Math.floor(EPOCH + seconds) * 1000).toISOString();
}

export function intent(overrides = {}) {
  return {
    type: 'intent',
    at: at(-1),
    id: '20260105-095959-000abcd',
    origin: 'poolwatch',
    cluster: 'aks:s/g/prod',
    cloud: 'Azure',
    sandbox: null,
    change: { action: 'scale', pool: 'work', count: 2 },
    from: 1,
    to: 2,
    onlySize: null,
    target: null,
    environment: {
      region: 'westus3',
      size: 'Standard_D4ds_v5',
      kubernetesVersion: '1.33.5',
      nodeImage: null,
    },
    timeoutSeconds: 1800,
    readiness: DEFAULT_READINESS,
    kube: {},
    warnings: [],
    ...overrides,
  };
}

export function node(name, overrides = {}) {
  const times = { createdAt: stamp(-9000), readyChangedAt: stamp(-9000) };
  return {
    name,
    uid: name,
    ready: true,
    waitingFor: null,
    cordoned: false,
    onTarget: true,
    deallocated: false,
    ...times,
    ...overrides,
  };
}

export const notReady = (name, overrides = {}) =>
  node(name, { ready: false, waitingFor: 'the Ready condition', ...overrides });

export const OPERATION = { handle: { url: 'poll' }, operationId: 'op-1', correlationId: 'corr-1' };

/** From the baseline to the request's acceptance. */
export function started({
  nodes = [node('old')],
  goal = { type: 'ready', expected: 2 },
  accepted = 0.08,
} = {}) {
  return [
    { type: 'baseline', at: at(-0.5), nodes },
    { type: 'goal', at: at(-0.4), goal },
    { type: 'sending', at: at(-0.01), known: [] },
    { type: 'sent', at: at(0) },
    { type: 'accepted', at: at(accepted), operation: OPERATION },
  ];
}

export const polled = (seconds, status) => ({
  type: 'polled',
  sentAt: at(seconds - 0.05),
  at: at(seconds),
  status,
});

export function seen(seconds, changed, removed = []) {
  return { type: 'nodes', at: at(seconds), since: at(seconds), allowance: 0.1, live: true, changed, removed };
}

export function relisted(from, to, changed, removed = []) {
  return { type: 'nodes', at: at(to), since: at(from), allowance: 0, live: false, changed, removed };
}

export const ended = (seconds) => ({ type: 'ended', at: at(seconds) });
