import { expect } from 'vitest';
import { CONTROL_PLANE, PREVIOUS_MINOR } from '../../../src/sandbox/gke/catalogue';
import { simulate } from '../../support/simulation';

export { CONTROL_PLANE, PREVIOUS_MINOR };
export const REF = 'gke:acme-games/europe-west4/c';
export const PATH = '/v1/projects/acme-games/locations/europe-west4/clusters/c';

const POOLS = [
  { name: 'web', count: 3 },
  { name: 'web-2', count: 3 },
  { name: 'old', count: 6, version: PREVIOUS_MINOR },
  { name: 'stale', count: 3, version: '1.33.5-gke.1080000' },
  { name: 'auto', count: 3, autoscale: { min: 1, max: 9 } },
];

/** A cluster in three zones, whose clocks are minutes off and which is polled every 5 s. */
export function regional(seed = {}, options = {}) {
  const cluster = { cloud: 'gke', name: 'c', location: 'europe-west4', pools: POOLS, ...seed };
  const sim = simulate(
    { cloudSkewSeconds: 437.3, kubeletSkewSeconds: -190, clusters: [cluster], ...options },
    { settings: { pollSeconds: 5 } },
  );
  return {
    ...sim,
    writes: sim.sandbox.log.writes,
    read: async (path = '') => (await sim.run(sim.control.request('GET', PATH + path))).body,
    start: (change, planOptions?) =>
      sim.run(sim.engine.plan(REF, change, planOptions).then((plan) => sim.engine.operations.start(plan))),
    /** Runs `use(provider, calls)` in simulated time. */
    ask: (use, { services } = sim.engine) =>
      sim.run(services.provider(REF).then((provider) => use(provider, services.pacer.caller()))),
  };
}

export function expectTrue(sim, record, clocks = ['controlPlane', 'nodes']) {
  const truth = sim.truthOf(record);
  for (const clock of clocks) {
    const { seconds, low, high } = record[clock];
    expect(truth[clock], clock).toBeGreaterThan(0);
    expect(Math.abs(seconds - truth[clock]), clock).toBeLessThanOrEqual(0.1);
    expect(low, clock).toBeLessThanOrEqual(truth[clock] + 0.001);
    expect(high, clock).toBeGreaterThanOrEqual(truth[clock] - 0.001);
  }
}
