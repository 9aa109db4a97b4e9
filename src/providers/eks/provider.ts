import { randomUUID } from 'node:crypto';
import type { Caller } from '../../core/calls/caller';
import { hasKind, PoolwatchError, problemOf } from '../../core/errors';
import type { Provider } from '../../core/pools/provider';
import type { ProviderHost } from '../provider-host';
import { valueOf } from '../settings';
import { TokenCache } from '../token-cache';
import { AwsApi, eksRequest } from './api';
import { AutoScaling, machinesOf } from './auto-scaling';
import { checkChange, rolloutOf, submitChange } from './changes';
import { credentialsOf } from './credentials';
import { examine } from './doctor';
import { Ec2 } from './ec2';
import { orNull } from './errors';
import { describeAll, GroupReader } from './groups';
import { CREATE_OPTIONS, nameProblem } from './new-group';
import { EksOperations } from './operations';
import { accessTo, clusterOf, factsOf, scalingNameOf } from './pools';
import { insightsFor, quotaFor } from './preflight';
import { addressOf, checkRegion, isRegion, refFromContext, refOf } from './reference';
import { deniedActions } from './rights';
import { REGIONS } from './settings';
import { kubernetesToken } from './signing';
import { isOnTarget, versionsOf } from './versions';
import { clusterNames } from './wire';

const GROUP_LABEL = 'eks.amazonaws.com/nodegroup';
const HOME_REGION = 'us-east-1';
const API_REGION = /\.([a-z0-9-]+)\.(?:eks\.amazonaws\.com|api\.aws)\b/;

export function createEksProvider(host: ProviderHost): Provider {
  const credentials = credentialsOf(host);
  const api = new AwsApi(host, credentials);
  const reader = new GroupReader(host, api);
  const operations = new EksOperations(api);
  const tokens = new TokenCache(host.clock);

  async function kubeconfigRegions(): Promise<string[]> {
    const contexts = await (await host.connector()).contexts().catch(orNull);
    return (contexts ?? [])
      .map(({ name, server }) => API_REGION.exec(server)?.[1] ?? refFromContext(name)?.split(/[:/]/)[1] ?? '')
      .filter(isRegion);
  }

  /** Those of the setting; else the profile's and the kubeconfig's; else all that the account has. */
  async function regions(calls: Caller): Promise<string[]> {
    const chosen = valueOf(host.settings(), REGIONS)
      .split(/[\s,]+/)
      .filter(Boolean)
      .map(checkRegion);
    const configured = await credentials.region();
    const own = configured === undefined ? [] : [checkRegion(configured)];
    await credentials.get(own[0] ?? chosen[0] ?? HOME_REGION);
    if (!credentials.readyToken) {
      const known = chosen.length > 0 ? chosen : [...own, ...(await kubeconfigRegions())];
      if (known.length > 0) return known;
    }
    return new Ec2(api, calls, HOME_REGION).regions().catch((error: unknown) => {
      if (!hasKind(error, 'forbidden')) throw error;
      const remedy = `Set AWS_REGION or ${REGIONS.variable ?? ''}.`;
      throw new PoolwatchError('forbidden', `No AWS region is set, and they cannot be listed. ${remedy}`);
    });
  }

  return {
    id: 'eks',
    cloud: 'EKS',
    scalesInByMachine: false,
    undatedEnds: true,
    forgetsDeletes: true,
    createOptions: CREATE_OPTIONS,
    nameProblem,

    async scopes(calls) {
      const { profile } = credentials;
      const named = (id: string) => (profile && !credentials.readyToken ? `${id} (${profile})` : id);
      return [...new Set(await regions(calls))].map((id) => ({ provider: 'eks', id, name: named(id) }));
    },

    async clusters(calls, { id }, onPartial) {
      const region = checkRegion(id);
      const names = await api.pages(calls, eksRequest(region, 'GET', '/clusters'), clusterNames);
      const found = await describeAll(names, (name) =>
        reader.cluster(calls, { region, name }).catch((error: unknown) => {
          // A policy may open some clusters and not others.
          if (!hasKind(error, 'forbidden')) throw error;
          onPartial?.(problemOf(error));
          return null;
        }),
      );
      return found.flatMap((wire) => (wire ? clusterOf(wire, region) : []));
    },

    async cluster(calls, ref) {
      const address = addressOf(ref);
      return clusterOf(await reader.cluster(calls, address), address.region);
    },

    async kubernetes(calls, { ref }) {
      const address = addressOf(ref);
      const { region, name } = address;
      // The cache keeps a token of unstated life for five minutes, of the fifteen that it lasts.
      const token = (options?: { renew?: boolean }) => {
        const make = async () => {
          const { keys } = await credentials.get(region, options);
          return { value: await kubernetesToken(name, { keys, region, at: api.now() }) };
        };
        return tokens.get(`${credentials.profile ?? ''} ${refOf(address)}`, make, options);
      };
      return accessTo(await reader.cluster(calls, address), token);
    },

    doctor: async (calls, ref) => examine({ api, reader, operations }, calls, addressOf(ref)),
    pools: async (calls, ref) => reader.pools(calls, addressOf(ref)),
    dateMachines: async (calls, ref, options) => reader.dates(calls, addressOf(ref), options),
    versions: (calls, cluster, pool) => versionsOf(api, calls, cluster, pool),

    async machines(calls, pool) {
      const name = scalingNameOf(factsOf(pool).wire);
      if (!name) return null;
      const autoScaling = new AutoScaling(api, calls, addressOf(pool.cluster).region);
      const found = await autoScaling.groups([name]).catch((error: unknown) => {
        if (!hasKind(error, 'forbidden')) throw error;
        return null;
      });
      return found?.[0] ? machinesOf(found[0]) : null;
    },

    async nodeTemplate(calls, cluster, { os, zones, labels, taints, groups }, asked) {
      const size = asked ?? groups[0]?.size ?? null;
      const ec2 = new Ec2(api, calls, addressOf(cluster.ref).region);
      const type = size === null ? null : await ec2.instanceType(size).catch(orNull);
      return { size, cpus: null, memoryGiB: null, gpus: null, ...type, os, zones, labels, taints };
    },

    check: checkChange,
    rollout: (_change, pool) => rolloutOf(pool),
    quota: (calls, request, size) => quotaFor(api, calls, request, size),
    findings: (calls, request) => insightsFor(api, calls, request),

    async checkWrite(calls, { action }, { cluster, pool }) {
      const resource = pool && factsOf(pool).wire.nodegroupArn;
      if (!resource) return;
      const actions = [action === 'delete' ? 'eks:DeleteNodegroup' : 'eks:UpdateNodegroupConfig'];
      const { region } = addressOf(cluster.ref);
      const [denied] = (await deniedActions(api, calls, { region, resource, actions }).catch(orNull)) ?? [];
      if (denied)
        throw new PoolwatchError('forbidden', `IAM denies ${denied} on ${pool.name}. Ask for that right.`);
    },

    submit: (calls, change, context) =>
      submitChange(api, calls, change, context, context.requestId ?? randomUUID()),
    poll: async (calls, ref, handle) => operations.poll(calls, addressOf(ref), handle),
    operations: async (calls, ref, pool) => operations.list(calls, addressOf(ref), pool),

    owns: (_ref, pool, node) => node.labels[GROUP_LABEL] === pool,
    judge: (node, target) => ({ onTarget: isOnTarget(node, target), deallocated: false }),
  };
}
