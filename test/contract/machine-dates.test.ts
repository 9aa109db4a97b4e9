import { describe, expect, it, vi } from 'vitest';
import { serverOffset } from '../../src/core/observe/look-back/outside';
import { createAksProvider } from '../../src/providers/aks/provider';
import { createGkeProvider } from '../../src/providers/gke/provider';
import { RECORDINGS } from '../support/needs';
import { answering, directCalls, hostOver, readRecording, replay } from '../support/replay';

const at = (time) => Date.parse(time) / 1000;
const DENIED = { status: 403, body: { error: { code: 'AuthorizationFailed', message: 'No right.' } } };

async function date(create, ref, transport, pool) {
  const missing = [];
  const host = hostOver(transport);
  const pools = await create(host).dateMachines(directCalls, ref, {
    pool,
    onMissing: (why) => missing.push(why),
  });
  return { pools, missing, now: host.clock.now().wall };
}

/** Answers by the end of the path, and refuses anything else. */
const serving = (routes) =>
  answering(({ url }) => {
    const [, answer = DENIED] =
      Object.entries(routes).find(([end]) => new URL(url).pathname.endsWith(end)) ?? [];
    return answer;
  });

describe("dating an AKS cluster's machines", () => {
  const cluster = (nodeResourceGroup) => ({ body: { name: 'c', properties: { nodeResourceGroup } } });
  const vm = (n, timeCreated, kernel) => ({
    id: `/sets/s/virtualMachines/${n}`,
    properties: {
      timeCreated,
      osProfile: { computerName: `aks-work-vmss00000${n}` },
      instanceView: {
        extensions: [
          { name: 'billing', statuses: [{ code: 'ProvisioningState/succeeded' }] },
          { statuses: [{ message: `Enable succeeded: \n[stdout]\n${JSON.stringify(kernel, null, 1)}` }] },
        ],
      },
    },
  });
  const routes = {
    '/managedClusters/c': cluster('nodes'),
    '/virtualMachineScaleSets': {
      headers: { date: 'Mon, 05 Jan 2026 11:00:00 GMT' },
      body: { value: [{ id: '/sets/s', name: 's', tags: { 'aks-managed-poolName': 'work' } }] },
    },
    '/s/virtualMachines': {
      // A long list that was slow to arrive.
      headers: { date: 'Mon, 05 Jan 2026 10:59:50 GMT' },
      body: {
        value: [
          vm(0, '2026-01-05T10:00:10Z', {
            Output: 'secret "KernelStartTime": "Mon 2020-01-06 00:00:00 UTC"',
            KernelStartTime: 'Mon 2026-01-05 10:00:41 UTC',
          }),
          vm(1, '2025-06-01T00:00:00Z', { KernelStartTime: 'Mon 2026-01-05 10:05:00 UTC' }),
          vm(2, '2026-01-05T10:03:00Z', { KernelStartTime: 'Mon 2026-01-05 02:03:30 PST' }),
        ],
      },
    },
    'Compute/virtualMachines': { body: { value: [] } },
    '/agentPools': { body: { value: [{ name: 'work', properties: { provisioningState: 'Succeeded' } }] } },
    '/operations/latest': {
      body: {
        name: 'o',
        status: 'Succeeded',
        startTime: '2026-01-05T10:00:00Z',
        endTime: '2026-01-05T10:09:00Z',
      },
    },
  };

  it("takes the operation's start for its first machines, and no time that may be another start's", async () => {
    const { pools, missing, now } = await date(createAksProvider, 'aks:s/g/c', serving(routes));
    expect(missing).toEqual([]);
    expect(pools[0].machines).toMatchObject([
      { requested: at('2026-01-05T10:00:00Z'), launched: null, booted: at('2026-01-05T10:00:41Z') },
      { requested: null, booted: at('2026-01-05T10:05:00Z') },
      { requested: at('2026-01-05T10:03:00Z'), booted: null },
    ]);
    expect(serverOffset(pools[0].clock)).toBeCloseTo(at('2026-01-05T11:00:00.5Z') - now);
    expect(JSON.stringify(pools)).not.toContain('secret');
  });

  it("asks for no other pool's operations where one pool is wanted", async () => {
    const refused = serving({ ...routes, '/agentPools': DENIED });
    const missingFor = async (pool) => (await date(createAksProvider, 'aks:s/g/c', refused, pool)).missing;
    expect([(await missingFor('work')).length, (await missingFor('other')).length]).toEqual([1, 0]);
  });

  it("lists no other pool's machines where one pool is wanted", async () => {
    const listingsFor = async (pool) => {
      const transport = vi.fn(serving(routes));
      await date(createAksProvider, 'aks:s/g/c', transport, pool);
      return transport.mock.calls.filter(([{ url }]) => /ScaleSets\/[^/]+\/virtualMachines/.test(url)).length;
    };
    expect([await listingsFor('work'), await listingsFor('other')]).toEqual([1, 0]);
  });

  it('says what is missing to one who can read only the cluster', async () => {
    const transport = serving({ '/managedClusters/c': cluster('nodes') });
    const { pools, missing } = await date(createAksProvider, 'aks:s/g/c', transport);
    expect(pools).toEqual([]);
    expect(missing[0]).toMatch(/^Machines in the resource group nodes are not dated/);
  });

  it.skipIf(!RECORDINGS)('reads a recorded node resource group', async () => {
    const { exchanges } = readRecording('azure', 'aks-node-vmss-instances.json');
    const [, subscription, group] = /subscriptions\/(.*?)\/resourceGroups\/(.*?)\//.exec(
      exchanges[0].request.url,
    );
    const transport = replay(exchanges, ({ url }) =>
      url.includes('managedClusters/c?') ? cluster(group) : DENIED,
    );
    const { pools } = await date(createAksProvider, `aks:${subscription}/g/c`, transport);
    const recorded = exchanges[1].response.body.value;
    expect(pools).toMatchObject([{ pool: 'nodepool1', clock: { date: 'Thu, 10 Apr 2025 03:52:18 GMT' } }]);
    expect(pools[0].machines.map(({ name, requested }) => [name, requested])).toEqual([
      ['aks-nodepool1-87752918-vmss000000', at(recorded[0].properties.timeCreated)],
      ['aks-nodepool1-87752918-vmss000001', at(recorded[1].properties.timeCreated)],
    ]);
  });
});

it("dates a GKE cluster's machines from one listing a zone and one of its operations", async () => {
  const pool = (name) => ({
    name,
    instanceGroupUrls: [`https://x/projects/p/zones/z-a/instanceGroupManagers/gke-c-${name}-1-grp`],
  });
  const times = {
    creationTimestamp: '2026-01-05T02:02:00.000-08:00',
    lastStartTimestamp: '2026-01-05T10:02:09Z',
  };
  const transport = serving({
    '/clusters/c': { body: { name: 'c', nodePools: [pool('a'), pool('b')] } },
    '/instances': {
      body: {
        items: [
          { name: 'gke-c-a-1-aaaa', ...times },
          { name: 'gke-c-a-1-bbbb', ...times, lastStopTimestamp: '2026-01-05T10:02:05Z' },
          { name: 'gke-c-b-1-cccc', ...times },
          { name: 'database', ...times },
        ],
      },
    },
    '/operations': {
      body: {
        operations: [
          ['a', 'SET_NODE_POOL_SIZE'],
          ['b', 'UPGRADE_NODES'],
        ].map(([name, operationType]) => ({
          ...{ name, operationType, status: 'DONE', targetLink: `/zones/z-a/clusters/c/nodePools/${name}` },
          ...{ startTime: '2026-01-05T10:00:00Z', endTime: '2026-01-05T10:04:00Z' },
        })),
      },
    },
  });
  const { pools } = await date(createGkeProvider, 'gke:p/z-a/c', transport);
  const launched = at(times.lastStartTimestamp);
  expect(pools.map(({ machines }) => machines)).toMatchObject([
    [
      { providerId: 'gce://p/z-a/gke-c-a-1-aaaa', requested: at('2026-01-05T10:00:00Z'), launched },
      { requested: null, launched: null },
    ],
    [{ requested: at('2026-01-05T10:02:00Z'), launched }],
  ]);
  expect(transport.requests).toHaveLength(3);
});
