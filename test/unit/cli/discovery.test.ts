import { describe, expect, it } from 'vitest';
import { referenceFrom } from '../../../src/app/providers';
import { PoolwatchError } from '../../../src/core/errors';
import { shortName } from '../../../src/core/pools/cluster';
import { listClusters, matchKubeconfig, resolveCluster } from '../../../src/app/discovery';

const cluster = (ref, ...apiHosts) => ({ ref, name: shortName(ref), apiHosts });
const failing = (kind) => new PoolwatchError(kind, `It is ${kind}.`);
const orThrow = (value) => (value instanceof Error ? Promise.reject(value) : Promise.resolve(value));

/** Each provider is an error, or its scopes by name, each an error or its clusters. */
function world(providers) {
  return {
    pacer: { caller: () => ({}) },
    providerById: async (provider) => ({
      scopes: async () =>
        Object.keys(await orThrow(providers[provider] ?? {})).map((id) => ({ provider, id, name: id })),
      clusters: (_calls, scope, onPartial) => {
        if (scope.id === 'partial') onPartial({ code: 'MissingZones', message: 'A zone did not answer.' });
        return orThrow(providers[provider][scope.id]);
      },
    }),
  };
}

const prod = cluster('aks:s/g/prod', 'prod.example');

describe('listing', () => {
  it('lets each provider and scope fail alone, and only notes a missing sign-in', async () => {
    const { clusters, problems } = await listClusters(
      world({
        aks: { s: [prod], expired: failing('sign-in'), closed: failing('forbidden') },
        gke: new PoolwatchError('sign-in', 'Nobody is signed in.', { signedOut: true }),
        eks: failing('sign-in'),
      }),
    );
    expect(clusters.map(({ ref }) => ref)).toEqual([prod.ref]);
    expect(
      Object.fromEntries(
        problems.map((problem) => [problem.scope?.id ?? problem.provider, problem.severity]),
      ),
    ).toEqual({
      gke: 'note',
      eks: 'denied',
      expired: 'failure',
      closed: 'denied',
    });
  });

  it("finds the clusters that the user's contexts point at", async () => {
    const services = world({
      kube: { file: [cluster('kube:mine', 'PROD.example'), cluster('kube:kind', 'localhost')] },
    });
    expect(await matchKubeconfig(services, [prod, cluster('aks:s/g/dev', 'dev.example')])).toEqual([
      { cluster: prod, contexts: ['mine'] },
    ]);
  });
});

describe('resolving', () => {
  it('asks no provider about a full reference or a resource id', async () => {
    const id = '/subscriptions/s/resourcegroups/g/providers/Microsoft.ContainerService/managedClusters/prod';
    expect(await resolveCluster({}, 'gke:p/l/n')).toBe('gke:p/l/n');
    expect(await resolveCluster({}, id)).toBe('aks:s/g/prod');
    expect(referenceFrom(`https://portal.azure.com/#@t/resource${id}/overview`)).toBe('aks:s/g/prod');
    expect(referenceFrom('/subscriptions/s/resourceGroups/g')).toBe('vmss:s/g');
    expect(referenceFrom('/subscriptions/s/resourceGroups/g/providers/Microsoft.Web/sites/x')).toBeNull();
    await expect(resolveCluster({}, 'oke:prod')).rejects.toThrow(/aks:SUBSCRIPTION/);
  });

  it('takes a context for the cluster that it points at, but not for a namesake', async () => {
    const withContext = (host) => world({ aks: { s: [prod] }, kube: { file: [cluster('kube:prod', host)] } });
    expect(await resolveCluster(withContext('prod.example'), 'PROD')).toBe(prod.ref);
    expect(await resolveCluster(withContext('localhost'), 'prod')).toBe(prod.ref);
    await expect(resolveCluster(withContext('other.example'), 'prod')).rejects.toThrow(
      'aks:s/g/prod and kube:prod',
    );
  });

  it('suggests a near name, and says where it could not look', async () => {
    await expect(
      resolveCluster(world({ aks: { s: [prod] }, gke: failing('sign-in') }), 'prdo'),
    ).rejects.toMatchObject({
      kind: 'not-found',
      message: expect.stringMatching(/Did you mean "prod"\?\ngke: It is sign-in/),
    });
    await expect(resolveCluster(world({ aks: failing('unreachable') }), 'prod')).rejects.toMatchObject({
      kind: 'unreachable',
    });
  });

  it('does not guess while a namesake may be hidden by a failure', async () => {
    const services = world({ aks: { s: [prod], other: failing('no-answer') } });
    await expect(resolveCluster(services, 'prod')).rejects.toThrow('Give the full reference: aks:s/g/prod');
    await expect(resolveCluster(world({ aks: { partial: [prod] } }), 'prod')).rejects.toThrow(
      'A zone did not answer',
    );
    const doubts = [];
    expect(await resolveCluster(services, 'prod', { onDoubt: (doubt) => doubts.push(doubt) })).toBe(prod.ref);
    expect(doubts).toHaveLength(1);
    expect(await resolveCluster(world({ aks: { s: [prod], other: failing('forbidden') } }), 'prod')).toBe(
      prod.ref,
    );
  });
});
