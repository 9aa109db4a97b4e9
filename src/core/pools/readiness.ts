import { invalid } from '../errors';
import type { ClusterNode } from './node';
import type { Pool } from './pool';

export interface ReadinessRules {
  /** Start-up taints beyond the built-in ones. A trailing `*` matches any ending. */
  startupTaints: string[];
  resources: string[];
  /** Each as `NAMESPACE/NAME`. */
  daemonSets: string[];
}

export const DEFAULT_READINESS: ReadinessRules = { startupTaints: [], resources: [], daemonSets: [] };

/** Taints that a node sheds once it is usable. Any other taint is the pool's own and does not count. */
const STARTUP_TAINTS = [
  'node.kubernetes.io/not-ready',
  'node.kubernetes.io/unreachable',
  'node.kubernetes.io/pid-pressure',
  'node.kubernetes.io/out-of-disk',
  'node.kubernetes.io/memory-pressure',
  'node.kubernetes.io/disk-pressure',
  'node.kubernetes.io/network-unavailable',
  'node.kubernetes.io/unschedulable',
  'node.cloudprovider.kubernetes.io/uninitialized',
  'node.cloudprovider.kubernetes.io/shutdown',
  'karpenter.sh/unregistered',
  'readiness.k8s.io/*',
  'node.cilium.io/agent-not-ready',
];

function matches(pattern: string, key: string): boolean {
  return pattern.endsWith('*') ? key.startsWith(pattern.slice(0, -1)) : key === pattern;
}

/** What keeps the node from being Ready in Poolwatch's sense, as the end of "waits for …"; null when nothing does. */
export function waitingFor(node: ClusterNode, rules: ReadinessRules): string | null {
  if (!node.ready) return `the Ready condition${node.notReadyReason ? ` (${node.notReadyReason})` : ''}`;
  if (node.networkUnavailable) return 'its network (NetworkUnavailable)';
  if (node.cordoned) return 'an uncordon (it is cordoned)';
  const patterns = [...STARTUP_TAINTS, ...rules.startupTaints];
  const taint = node.taints.find(
    ({ key, effect }) => effect !== 'PreferNoSchedule' && patterns.some((pattern) => matches(pattern, key)),
  );
  if (taint) return `the taint ${taint.key} to be removed`;
  const resource = rules.resources.find((name) => !node.resources.includes(name));
  if (resource) return `the resource ${resource}`;
  const daemonSet = rules.daemonSets.find((name) => !node.readyDaemonSets.includes(name));
  return daemonSet ? `its pod of the DaemonSet ${daemonSet}` : null;
}

export function rulesForPool(rules: ReadinessRules, pool: Pool | null): ReadinessRules {
  return { ...rules, startupTaints: [...rules.startupTaints, ...(pool?.startupTaints ?? [])] };
}

/** Reads `--ready-when` conditions. */
export function readinessRules(
  readyWhen: readonly string[],
  startupTaints: readonly string[],
): ReadinessRules {
  const rules: ReadinessRules = { startupTaints: [...startupTaints], resources: [], daemonSets: [] };
  for (const condition of readyWhen) {
    const resource = /^resource:([\w./-]+)$/i.exec(condition.trim())?.[1];
    const daemonSet = /^daemonset:([a-z0-9-]+\/[a-z0-9.-]+)$/i.exec(condition.trim())?.[1];
    if (resource) rules.resources.push(resource);
    else if (daemonSet) rules.daemonSets.push(daemonSet);
    else {
      throw invalid(
        `"${condition}" is not a readiness condition. Write resource:NAME or daemonset:NAMESPACE/NAME.`,
      );
    }
  }
  return rules;
}
