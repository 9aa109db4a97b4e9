import type { Labelling } from '../core/observe/look-back/facts';

type Labels = Record<string, string>;

/** The first that a node has names its pool. Karpenter's come first, since its nodes may carry a cloud's too. */
const POOL_LABELS = [
  'karpenter.sh/nodepool',
  'karpenter.sh/provisioner-name',
  'kubernetes.azure.com/agentpool',
  'agentpool',
  'cloud.google.com/gke-nodepool',
  'eks.amazonaws.com/nodegroup',
  'alpha.eksctl.io/nodegroup-name',
  'kops.k8s.io/instancegroup',
  'hypershift.openshift.io/nodePool',
  'worker.gardener.cloud/pool',
  'doks.digitalocean.com/node-pool',
  'k8s.scaleway.com/pool-name',
  'lke.linode.com/pool-id',
  'hcloud/node-group',
];

const POOL_ANNOTATIONS: Record<string, (value: string) => string> = {
  'cluster.x-k8s.io/owner-name': (name) => name,
  'oci.oraclecloud.com/node-pool-id': (id) => id,
  // NAMESPACE/MACHINE, where a Machine is named for its set with five characters more, or a master's number.
  'machine.openshift.io/machine': (machine) =>
    machine.slice(machine.indexOf('/') + 1).replace(/-(\w{5}|\d)$/, ''),
};

const SIZE_LABELS = ['node.kubernetes.io/instance-type', 'beta.kubernetes.io/instance-type'];
const ZONE_LABELS = ['topology.kubernetes.io/zone', 'failure-domain.beta.kubernetes.io/zone'];
const IMAGE_LABELS = [
  'kubernetes.azure.com/node-image-version',
  'eks.amazonaws.com/nodegroup-image',
  'cloud.google.com/gke-os-distribution',
];
const SPOT_LABELS: Labels = {
  'karpenter.sh/capacity-type': 'spot',
  'kubernetes.azure.com/scalesetpriority': 'spot',
  'eks.amazonaws.com/capacityType': 'SPOT',
  'cloud.google.com/gke-spot': 'true',
  'cloud.google.com/gke-preemptible': 'true',
};

export const NO_POOL = '(none)';

function firstOf(labels: Labels, keys: readonly string[]): string | null {
  const key = keys.find((one) => labels[one]);
  return key === undefined ? null : (labels[key] ?? null);
}

function annotatedPool(annotations: Labels): string | undefined {
  return Object.entries(POOL_ANNOTATIONS).flatMap(([key, read]) =>
    annotations[key] ? read(annotations[key]) : [],
  )[0];
}

/** A node with no known pool label is in a pool named for its instance type. */
export function poolName(labels: Labels, annotations: Labels): string {
  return (
    firstOf(labels, POOL_LABELS) ?? annotatedPool(annotations) ?? firstOf(labels, SIZE_LABELS) ?? NO_POOL
  );
}

export const LABELLING: Labelling = {
  pool: poolName,
  traits(labels) {
    const size = firstOf(labels, SIZE_LABELS);
    const spot = Object.entries(SPOT_LABELS).some(([key, value]) => labels[key] === value);
    const capacity = spot ? 'spot' : size === null ? null : 'on-demand';
    return { zone: firstOf(labels, ZONE_LABELS), size, image: firstOf(labels, IMAGE_LABELS), capacity };
  },
};
