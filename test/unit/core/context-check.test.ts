import { expect, it } from 'vitest';
import { contextMismatch } from '../../../src/core/pools/context-check';

function check(machines, nodes, desired = 1) {
  const provider = { owns: (_, pool, node) => node.labels.pool === pool, machines: async () => machines };
  const pools = [{ name: 'system', desired, actual: null }];
  return contextMismatch(
    provider,
    {},
    { cluster: { ref: 'aks:s/g/prod', name: 'prod' }, pools, pool: null },
    nodes,
  );
}

const node = (providerId, pool = 'system') => ({ name: 'n', providerId, labels: { pool } });
const machines = [{ name: 'n', providerId: 'azure:///PROD/0' }];

it("accepts a context whose nodes are the cluster's machines", async () => {
  expect(await check(machines, [node('azure:///prod/0')])).toBeNull();
});

it('sees through another cluster with the same pool and node names', async () => {
  expect(await check(machines, [node('azure:///staging/0')])).toEqual({
    message: expect.stringContaining('does not seem to be that of prod'),
    proven: false,
  });
  expect(await check(machines, [{ ...node('azure:///staging/0'), name: 'other' }])).toMatchObject({
    proven: true,
  });
});

it('goes by labels where the cloud lists no machines', async () => {
  expect(await check(null, [node('gce://x')])).toBeNull();
  expect(await check(null, [node('gce://x', 'other')])).toEqual({
    message: expect.stringContaining('a machine of system'),
    proven: false,
  });
});

it('has nothing to go by when every pool is empty', async () => {
  expect(await check([], [node('x', 'other')], 0)).toBeNull();
});
