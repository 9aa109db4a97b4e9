import type { Caller } from '../../core/calls/caller';
import { hasKind, PoolwatchError, problemOf } from '../../core/errors';
import { checkSignIn } from '../../core/pools/access-check';
import type { ClusterRef } from '../../core/pools/cluster';
import type { Pool } from '../../core/pools/pool';
import type { ChangeContext, Provider, Submission } from '../../core/pools/provider';
import { behindControlPlane } from '../../core/pools/skew';
import type { Host } from '../../network/host';
import { endpointFixes } from '../endpoint';
import { CloudClock, fromOperations } from '../machine-dates';
import { GoogleApi, type GoogleRequest } from './api';
import { prepareChange, restoreRequest, type Sources } from './changes';
import { containerRequest } from './client';
import { accessTo, clusterOf } from './clusters';
import { Compute } from './compute';
import { credentialsOf } from './credentials';
import { dateInstances } from './dates';
import { API_DISABLED } from './errors';
import { CREATE_OPTIONS, nameProblem } from './new-pool';
import { statusOf } from './operation-status';
import {
  cancelOperation,
  cloudOperationOf,
  listOperations,
  partialAnswer,
  readOperation,
} from './operations';
import { poolOf, wireOf } from './pools';
import { checkMayChange, checkRights, listProjects } from './projects';
import { GkeQuota } from './quota';
import { addressOf, checkProject, clusterPath, locationPath, refOf } from './reference';
import { rolloutOf } from './rollout';
import { ENDPOINT } from './settings';
import { isOnTarget, SKEW, versionsFor } from './versions';
import { clusterList, poolList, serverConfig, wireCluster, wireOperation, type WireCluster } from './wire';

const POOL_LABEL = 'cloud.google.com/gke-nodepool';

export function createGkeProvider(host: Host): Provider {
  const credentials = credentialsOf(host);
  const api = new GoogleApi(host, credentials);
  const compute = new Compute(api, host);
  /** Each cluster as last read, which every plan begins by doing, since a change is checked without a request. */
  const lastRead = new Map<ClusterRef, WireCluster>();

  async function readCluster(calls: Caller, ref: ClusterRef) {
    const address = addressOf(ref);
    const request = containerRequest(address.project, 'getCluster', { name: clusterPath(address) });
    const { body } = await api.read(calls, request, wireCluster);
    lastRead.set(refOf(address), body);
    return body;
  }

  async function listPools(calls: Caller, ref: ClusterRef) {
    const address = addressOf(ref);
    const request = containerRequest(address.project, 'listNodePools', {
      parent: clusterPath(address),
    });
    try {
      return (await api.read(calls, request, poolList)).body.nodePools;
    } catch (error) {
      if (hasKind(error, 'forbidden', 'not-found', 'refused')) return [];
      throw error;
    }
  }

  async function readVersions(calls: Caller, ref: ClusterRef, pool: Pool | null) {
    const address = addressOf(ref);
    const request = containerRequest(address.project, 'getServerConfig', {
      name: locationPath(address),
    });
    const [cluster, config] = await Promise.all([
      readCluster(calls, ref),
      api.read(calls, request, serverConfig).catch((error: unknown) => {
        // It needs a right on the whole project, and rights on the one cluster should suffice.
        if (!hasKind(error, 'forbidden', 'not-found', 'refused')) throw error;
        return error;
      }),
    ]);
    const wire = pool && wireOf(pool);
    if (!(config instanceof PoolwatchError)) return versionsFor(cluster, config.body, wire);
    const incomplete = `GKE's list of versions could not be read. ${config.message}`;
    host.log(incomplete);
    return { ...versionsFor(cluster, undefined, wire), incomplete };
  }

  function sourcesFor(calls: Caller, { cluster, pool }: ChangeContext): Sources {
    return {
      cluster: () => readCluster(calls, cluster.ref),
      versions: () => readVersions(calls, cluster.ref, pool),
    };
  }

  async function send(calls: Caller, request: GoogleRequest): Promise<Submission> {
    const { body } = await api.write(calls, request, wireOperation);
    return { ...cloudOperationOf(body), ...(body.status === 'DONE' ? { status: statusOf(body) } : {}) };
  }

  const zonesOf = ({ cluster }: ChangeContext) => lastRead.get(cluster.ref)?.locations ?? [];

  return {
    id: 'gke',
    cloud: 'GKE',
    scalesInByMachine: false,
    createOptions: CREATE_OPTIONS,
    nameProblem,

    scopes: (calls) =>
      listProjects(
        api,
        calls,
        () => host.env.CLOUDSDK_CORE_PROJECT || host.env.GOOGLE_CLOUD_PROJECT || credentials.identity.project,
      ),

    async clusters(calls, { id: project }, onPartial) {
      checkProject(project);
      const request = containerRequest(project, 'listClusters', {
        parent: `projects/${project}/locations/-`,
      });
      const { clusters, missingZones } = (await api.read(calls, request, clusterList)).body;
      if (missingZones.length > 0) {
        const partial = partialAnswer(`clusters of ${project}`, missingZones);
        if (clusters.length === 0) throw partial;
        host.log(partial.message);
        onPartial?.(problemOf(partial));
      }
      return clusters.map((wire) =>
        clusterOf(wire, { project, location: wire.location ?? wire.zone ?? '', name: wire.name }),
      );
    },

    cluster: async (calls, ref) => clusterOf(await readCluster(calls, ref), addressOf(ref)),

    async pools(calls, ref) {
      const { autopilot, nodePools: embedded, locations } = await readCluster(calls, ref);
      if (autopilot.enabled) return [];
      // An emulator may serve its pools only by their own list.
      const nodePools = embedded.length > 0 ? embedded : await listPools(calls, ref);
      const urls = nodePools.flatMap((pool) => pool.instanceGroupUrls);
      const sizes = await compute.groupSizes(calls, urls);
      const cluster = { ref: refOf(addressOf(ref)), zones: locations, pools: nodePools };
      return nodePools.map((wire) => poolOf(wire, cluster, sizes));
    },

    machines: (calls, pool) =>
      compute.machines(calls, wireOf(pool).instanceGroupUrls, pool.groups[0]?.size ?? null),

    async dateMachines(calls, ref, options) {
      const { nodePools } = await readCluster(calls, ref);
      const pools = await dateInstances(
        { api, calls, clock: new CloudClock(host.clock) },
        nodePools,
        options,
      );
      let listing: ReturnType<typeof listOperations> | undefined;
      const operations = async (pool: string) =>
        (await (listing ??= listOperations(api, calls, addressOf(ref))))(pool);
      return Promise.all(pools.map((pool) => fromOperations(pool, operations, options.onMissing)));
    },

    async nodeTemplate(calls, cluster, pool, asked) {
      const { os, zones, labels, taints } = pool;
      const size = asked ?? pool.groups[0]?.size ?? null;
      const place = { project: addressOf(cluster.ref).project, zone: zones[0] ?? '' };
      const type = size && place.zone ? await compute.machineType(calls, place, size) : undefined;
      // Some machine types come with their GPUs; others have them attached by the pool.
      const attached = wireOf(pool).config.accelerators.reduce((sum, one) => sum + one.acceleratorCount, 0);
      const builtIn = type?.accelerators.reduce((sum, one) => sum + one.guestAcceleratorCount, 0) ?? null;
      const memoryGiB = type?.memoryMb === undefined ? null : type.memoryMb / 1024;
      return {
        size,
        cpus: type?.guestCpus ?? null,
        memoryGiB,
        gpus: attached || builtIn,
        os,
        zones,
        labels,
        taints,
      };
    },

    versions: (calls, cluster, pool) => readVersions(calls, cluster.ref, pool),
    kubernetes: async (calls, cluster) => accessTo(await readCluster(calls, cluster.ref), credentials.token),

    async doctor(calls, ref) {
      const { project } = addressOf(ref);
      let byDns = true;
      const fixes = {
        ...endpointFixes(host, ENDPOINT),
        forbidden: 'Ask for roles/container.viewer on the project.',
      };
      const reach = async () => {
        const found = await readCluster(calls, ref).catch((error: unknown) => {
          if (hasKind(error, 'forbidden') && API_DISABLED.test(error.code))
            fixes.forbidden = 'Enable the Kubernetes Engine API, or check the project.';
          throw error;
        });
        byDns = found.controlPlaneEndpointsConfig.dnsEndpointConfig.allowExternalTraffic;
        return { status: 'ok', detail: `${found.name} can be read.` } as const;
      };
      const { checks, accepted } = await checkSignIn(
        { name: 'Sign-in', describe: () => credentials.describe() },
        { name: 'GKE API', reach, fixes },
      );
      return accepted ? [...checks, ...(await checkRights(api, calls, project, { byDns }))] : checks;
    },

    check(change, context) {
      const { request, ...checked } = prepareChange(change, context, zonesOf(context));
      return checked;
    },

    rollout: rolloutOf,
    checkWrite: (calls, _change, { cluster }) => checkMayChange(api, calls, addressOf(cluster.ref).project),

    async quota(calls, request, size) {
      const { ref } = request.context.cluster;
      return new GkeQuota(api, calls, request, lastRead.get(ref) ?? (await readCluster(calls, ref))).read(
        size,
      );
    },

    findings: (_calls, { change, context }) =>
      Promise.resolve(behindControlPlane(change, context.cluster, SKEW)),

    async submit(calls, change, context) {
      const request = await prepareChange(change, context, zonesOf(context)).request(
        sourcesFor(calls, context),
      );
      return send(calls, request);
    },

    async restore(calls, overrides, context) {
      const request = restoreRequest(overrides, context);
      return request && send(calls, request);
    },

    poll: async (calls, ref, handle) => statusOf(await readOperation(api, calls, addressOf(ref), handle)),
    operations: async (calls, ref, pool) => (await listOperations(api, calls, addressOf(ref)))(pool),
    cancelsOnly: ['upgrade'],
    cancel: async (calls, ref, pool, operation) =>
      cancelOperation(api, calls, addressOf(ref), pool, operation, async () =>
        (await readCluster(calls, ref)).nodePools.find(({ name }) => name === pool),
      ),

    owns: (_ref, pool, node) => node.labels[POOL_LABEL] === pool,
    judge: (node, target) => ({ onTarget: isOnTarget(node, target), deallocated: false }),
  };
}
