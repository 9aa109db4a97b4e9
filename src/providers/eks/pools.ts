import { PoolwatchError } from '../../core/errors';
import type { Cluster, ClusterRef } from '../../core/pools/cluster';
import type { KubeAccess, TokenSource } from '../../core/pools/kubernetes';
import type { Health, Pool } from '../../core/pools/pool';
import { contextRef } from '../contexts/reference';
import { fingerprint, without } from '../fields';
import { formatTaint } from '../taints';
import { machinesOf, type ScalingGroup } from './auto-scaling';
import { refOf } from './reference';
import type { WireCluster, WireGroup } from './wire';

export const EFFECTS = {
  NoSchedule: 'NO_SCHEDULE',
  PreferNoSchedule: 'PREFER_NO_SCHEDULE',
  NoExecute: 'NO_EXECUTE',
};

/** The CSI drivers remove these once they run, though the group declares them as it would a lasting taint. */
const STARTUP_TAINT = /\.csi\.aws\.com\/agent-not-ready$/;
const STATE_FIELDS = ['status', 'health', 'modifiedAt', 'scalingConfig', 'resources'];
/** The issues that keep a new machine from being made or from joining. */
const KEEPS_NODES_OUT = /Launch|Limit|Addresses|NodeCreation|Unreachable|NotFound|InvalidConfiguration/;

/** A node group, with what else could be read of it. */
export interface GroupFacts {
  wire: WireGroup;
  /** Absent without rights on Auto Scaling, and while the group is being made. */
  scaling?: ScalingGroup;
  autoscaled: boolean;
  launchFailure: string | null;
}

export const factsOf = (pool: Pool) => pool.raw as GroupFacts;
export const scalingNameOf = (wire: WireGroup) => wire.resources.autoScalingGroups[0]?.name;

export function clusterOf(wire: WireCluster, region: string): Cluster {
  const ref = refOf({ region, name: wire.name });
  const hasKarpenter = wire.computeConfig.enabled || 'karpenter.sh/discovery' in wire.tags;
  return {
    ref,
    name: wire.name,
    region,
    version: wire.version ?? null,
    state: wire.status ?? null,
    readOnly: wire.connectorConfig
      ? `${wire.name} is only registered with EKS, and has no node groups. Name its context instead.`
      : null,
    updatable: true,
    apiHosts: wire.endpoint && URL.canParse(wire.endpoint) ? [new URL(wire.endpoint).hostname] : [],
    nested: hasKarpenter ? contextRef(ref) : null,
  };
}

export function accessTo(wire: WireCluster, token: TokenSource): KubeAccess {
  const { endpoint: server, certificateAuthority } = wire;
  if (!server?.startsWith('https://'))
    throw new PoolwatchError(
      'unreachable',
      `${wire.name} has no Kubernetes endpoint. Wait until it is ACTIVE, or name a context.`,
    );
  const caPem =
    certificateAuthority.data && Buffer.from(certificateAuthority.data, 'base64').toString('utf8');
  return { from: 'endpoint', server, caPem, token };
}

export function issuesOf({ health }: WireGroup): string | null {
  return health.issues.map(({ code, message }) => (message ? `${code}: ${message}` : code)).join(' ') || null;
}

/** A group stays ACTIVE for minutes after its launches begin to fail, so Auto Scaling tells first. */
function healthOf({ wire, launchFailure }: GroupFacts): Health | undefined {
  const issue = wire.health.issues.find(({ code }) => KEEPS_NODES_OUT.test(code));
  if (issue) return { status: 'False', reason: issue.code, message: issue.message ?? null };
  return launchFailure ? { status: 'False', reason: 'LaunchFailed', message: launchFailure } : undefined;
}

function actionsOf({ nodegroupName: name, status, amiType }: WireGroup): Pool['actions'] {
  const usable = status.endsWith('_FAILED')
    ? `${name} is ${status}, and EKS changes no such group. Delete it, and create another.`
    : true;
  const upgrade =
    amiType === 'CUSTOM'
      ? `${name} runs a custom image. Upgrade it with a new version of its launch template.`
      : usable;
  return { scale: usable, autoscale: usable, upgrade, delete: true, copy: true };
}

export function taintsOf({ taints }: Pick<WireGroup, 'taints'>): string[] {
  const effectOf = (effect: string) =>
    Object.entries(EFFECTS).find(([, own]) => own === effect)?.[0] ?? effect;
  return taints.map((taint) => formatTaint({ ...taint, effect: effectOf(taint.effect) }));
}

export function poolOf(facts: GroupFacts, cluster: ClusterRef): Pool {
  const { wire, scaling } = facts;
  const { minSize: min, maxSize: max, desiredSize } = wire.scalingConfig;
  const changing = ['CREATING', 'UPDATING', 'DELETING'].includes(wire.status);
  // EKS is slow to learn of an autoscaler's change. While it is at work itself, Auto Scaling's count holds its surge.
  const desired = changing ? desiredSize : (scaling?.DesiredCapacity ?? desiredSize);
  const present = scaling && machinesOf(scaling).filter(({ condition }) => condition !== 'deleting');
  const actual = present?.length ?? null;
  const autoscale = facts.autoscaled ? { min, max } : null;
  // Further types are only fallbacks, with no count of their own. A launch template may hold the type instead.
  const size = wire.instanceTypes[0] ?? present?.[0]?.size;
  const health = healthOf(facts);
  return {
    ...{ cluster, name: wire.nodegroupName, desired, actual, autoscale, limits: { min, max } },
    groups: size ? [{ size, desired, actual, autoscale }] : [],
    version: wire.version ?? null,
    image: wire.releaseVersion ?? null,
    zones: scaling?.AvailabilityZones.toSorted() ?? [],
    os: wire.amiType === 'CUSTOM' ? null : wire.amiType?.startsWith('WINDOWS') ? 'Windows' : 'Linux',
    spot: wire.capacityType === 'SPOT',
    system: false,
    labels: wire.labels,
    taints: taintsOf({ taints: wire.taints.filter(({ key }) => !STARTUP_TAINT.test(key)) }),
    startupTaints: wire.taints.map(({ key }) => key).filter((key) => STARTUP_TAINT.test(key)),
    tags: wire.tags,
    state: wire.status,
    activity: changing ? 'changing' : wire.status === 'ACTIVE' ? 'settled' : 'failed',
    stateMessage: issuesOf(wire),
    deallocates: false,
    ...(health ? { health } : {}),
    configuration: fingerprint({ ...without(wire, STATE_FIELDS), min, max }),
    actions: actionsOf(wire),
    raw: facts,
  };
}
