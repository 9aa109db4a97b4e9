// Apart from health.ts, since the panels use it and their policy forbids what zod does on loading.
import type { Health } from './pool';

const CHECKS = {
  quota: "Quota: compare the region's vCPU quota for this size's family with what the pool needs.",
  capacity: 'Capacity: the region or zone may be out of this size; try another zone or size, or on-demand.',
  subnet: 'Subnet addresses: the subnet and the pod range need free addresses for every new node.',
  egress:
    'Egress: new machines must reach the API server and the image registries; check routes, firewall and DNS.',
  identity:
    "Identity: the cluster's and the nodes' identities need their rights on the network and the cluster.",
  image: 'Image: the node image must exist in this region and suit this size.',
  bootstrap: "Bootstrap: read a failed machine's boot and kubelet logs for the step that stopped.",
  throttling: 'Rate limit: the cloud is turning requests away; see what else calls it, and try again later.',
  cloudLog:
    "The cloud's log: look the operation up there, since its error names no cause that Poolwatch knows.",
};

export const UNLAUNCHED_CHECKS = [CHECKS.quota, CHECKS.capacity, CHECKS.subnet];
export const UNREGISTERED_CHECKS = [CHECKS.egress, CHECKS.identity, CHECKS.image, CHECKS.bootstrap];

/** By what a registered node waits for. */
const WAITS: [RegExp, string][] = [
  [
    /NetworkPlugin|\bcni\b|network not ready/i,
    "Network plugin: see that its DaemonSet has a pod on the node, tolerates the pool's taints and can pull its image.",
  ],
  [
    /NetworkUnavailable/,
    "Routes: the cloud controller has not made the node's route; check its log, its rights and the route table's limit.",
  ],
  [
    /NodeStatusUnknown/,
    'Kubelet: it has stopped reporting; see whether the machine runs and can still reach the API server.',
  ],
  [
    /^the Ready condition/,
    "Kubelet: read the node's conditions and events, and the kubelet's and the container runtime's logs.",
  ],
  [
    /^the taint node\.cloudprovider/,
    'Cloud controller: it has not initialized the node; check that it runs, and its rights on the machine.',
  ],
  [
    /^the taint/,
    'Start-up taint: see that the agent which removes it has a pod on the node, and tolerates the taint.',
  ],
  [/^the resource/, 'Device plugin: see that it and its driver have Ready pods on the node.'],
  [
    /DaemonSet/,
    "DaemonSet: see that it selects the node and tolerates its taints, and read its pod's events.",
  ],
  [
    /disruption budget/,
    'Disruption budget: add replicas or relax the budget, so that the pod may be evicted.',
  ],
];

export function checksForWait(waitingFor: string): string[] {
  return WAITS.filter(([pattern]) => pattern.test(waitingFor))
    .map(([, check]) => check)
    .slice(0, 1);
}

const CAUSES: [RegExp, string[]][] = [
  [/throttl|TooManyRequests|rate_?limit/i, [CHECKS.throttling]],
  [/quota/i, [CHECKS.quota]],
  [/subnet|ip_?space|ip address|address range/i, [CHECKS.subnet]],
  [/stockout|capacity|allocation|SkuNotAvailable|resource_?pool_?exhausted|spot|price/i, [CHECKS.capacity]],
  [/outbound|egress|ConnFail|DNSLookup/i, [CHECKS.egress]],
  [/identity|principal|LinkedAuthorization|service_?account/i, [CHECKS.identity]],
  [/image/i, [CHECKS.image]],
  [/VMExtension|bootstrap|CSE/, [CHECKS.bootstrap, CHECKS.egress]],
  [/Registration|register/i, UNREGISTERED_CHECKS],
];

/** What to check for a cause that is recognised from its code, or failing that its message. */
export function recognisedChecks({
  reason,
  message,
}: Pick<Health, 'reason' | 'message'>): string[] | undefined {
  const byText = (text: string | null) => CAUSES.find(([pattern]) => pattern.test(text ?? ''))?.[1];
  return byText(reason) ?? byText(message);
}

export function isThrottling(code: string): boolean {
  return recognisedChecks({ reason: code, message: null })?.includes(CHECKS.throttling) === true;
}

/** What to check when nodes do not register or are not Ready, a line each. */
export function checksFor(health: Health): string[] {
  if (health.waitingFor !== undefined) return checksForWait(health.waitingFor);
  return health.status === 'False' ? (recognisedChecks(health) ?? [CHECKS.cloudLog]) : [];
}
