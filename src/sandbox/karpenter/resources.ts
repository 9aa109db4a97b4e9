import { parseTaint, type Condition, type KubeObject, type ResourceType } from '../kubernetes/objects';
import type { NodePoolSeed } from './seeds';

const API_VERSION = 'karpenter.sh/v1';
export const POOL_LABEL = 'karpenter.sh/nodepool';
export const SIZE_LABEL = 'node.kubernetes.io/instance-type';
export const CAPACITY_LABEL = 'karpenter.sh/capacity-type';
export const DEFAULT_SIZE = 'Standard_D4s_v5';

export type StatusCondition = Condition & { observedGeneration?: number };

export interface KarpenterObject extends KubeObject {
  spec: { replicas?: number; limits?: { nodes?: string } };
  status: { conditions: StatusCondition[]; nodes?: number; nodeName?: string; providerID?: string };
}

function replicasOf(object: KubeObject): unknown {
  return (object.spec as { replicas?: unknown } | undefined)?.replicas;
}

function validatePool(next: KubeObject, previous: KubeObject | undefined): string | null {
  const replicas = replicasOf(next);
  if (replicas !== undefined && !(Number.isInteger(replicas) && Number(replicas) >= 0)) {
    return 'spec.replicas: should be an integer greater than or equal to 0';
  }
  const switched =
    previous !== undefined && (replicasOf(previous) === undefined) !== (replicas === undefined);
  return switched ? 'spec: a NodePool cannot change between static and dynamic' : null;
}

export const RESOURCES: ResourceType[] = [
  {
    resource: 'nodepools',
    apiVersion: API_VERSION,
    kind: 'NodePool',
    namespaced: false,
    validate: validatePool,
  },
  { resource: 'nodeclaims', apiVersion: API_VERSION, kind: 'NodeClaim', namespaced: false },
];

function claimSpecOf({ size = DEFAULT_SIZE, spot, taints = [], behaviour }: NodePoolSeed) {
  const allow = (key: string, value: string) => ({ key, operator: 'In', values: [value] });
  return {
    nodeClassRef: { group: 'karpenter.azure.com', kind: 'AKSNodeClass', name: 'default' },
    requirements: [
      allow('kubernetes.io/os', 'linux'),
      allow(CAPACITY_LABEL, spot ? 'spot' : 'on-demand'),
      allow(SIZE_LABEL, size),
    ],
    taints: taints.map(parseTaint),
    ...(behaviour?.startupTaint
      ? { startupTaints: [{ key: behaviour.startupTaint, effect: 'NoSchedule' }] }
      : {}),
  };
}

export function newNodePool(seed: NodePoolSeed): KubeObject {
  const { name, replicas, nodeLimit } = seed;
  const limits = nodeLimit === undefined ? undefined : { nodes: String(nodeLimit) };
  const spec = { replicas, limits, template: { spec: claimSpecOf(seed) } };
  return { apiVersion: API_VERSION, kind: 'NodePool', metadata: { name }, spec, status: { conditions: [] } };
}

export function newNodeClaim(name: string, seed: NodePoolSeed): KubeObject {
  const metadata = { name, labels: { [POOL_LABEL]: seed.name } };
  return {
    apiVersion: API_VERSION,
    kind: 'NodeClaim',
    metadata,
    spec: claimSpecOf(seed),
    status: { conditions: [] },
  };
}

/** Its transition time moves only when its status does. */
export function setCondition(
  { metadata, status }: KarpenterObject,
  time: string,
  condition: Condition,
): void {
  const earlier = status.conditions.find(({ type }) => type === condition.type);
  const lastTransitionTime = earlier?.status === condition.status ? earlier.lastTransitionTime : time;
  const whole = {
    reason: condition.type,
    message: '',
    ...condition,
    lastTransitionTime,
    observedGeneration: metadata.generation,
  };
  status.conditions = earlier
    ? status.conditions.map((other) => (other === earlier ? whole : other))
    : [...status.conditions, whole];
}
