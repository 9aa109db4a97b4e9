import { invalid } from '../errors';
import type { ClusterNode } from './node';
import type { Pool } from './pool';

export interface ReadinessRules {
  /** Start-up taints beyond the built-in ones. A trailing `*` matches any ending. */
  startupTaints: string[];
  /** Keys of the taints that the pool declares for its nodes. */
  poolTaints?: string[];
  resources: string[];
  /** Each as `NAMESPACE/NAME`. */
  daemonSets: string[];
}

export const DEFAULT_READINESS: ReadinessRules = { startupTaints: [], resources: [], daemonSets: [] };

/** Taints that a node is known to shed once it is usable. A `*` stands for any beginning or ending. */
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
  '*/agent-not-ready',
  'ignore-taint.cluster-autoscaler.kubernetes.io/*',
  'startup-taint.cluster-autoscaler.kubernetes.io/*',
];

function matches(pattern: string, key: string): boolean {
  if (pattern.endsWith('*')) return key.startsWith(pattern.slice(0, -1));
  return pattern.startsWith('*') ? key.endsWith(pattern.slice(1)) : key === pattern;
}

/** The keys of the node's taints that keep pods off it, apart into known start-up taints and the rest. */
export function taintKeys(node: ClusterNode, rules: ReadinessRules): { startup: string[]; other: string[] } {
  const patterns = [...STARTUP_TAINTS, ...rules.startupTaints];
  const keys = new Set(
    node.taints.filter(({ effect }) => effect !== 'PreferNoSchedule').map(({ key }) => key),
  );
  const startup = [...keys].filter((key) => patterns.some((pattern) => matches(pattern, key)));
  return { startup, other: [...keys].filter((key) => !startup.includes(key)) };
}

/** The key of a taint written as `key=value:Effect`. */
export function taintKey(taint: string): string {
  return taint.replace(/[=:].*/, '');
}

export function waitingForTaint(key: string): string {
  return `the taint ${key} to be removed`;
}

/** What keeps the node from being Ready in Poolwatch's sense, as the end of "waits for …"; null when nothing does. */
export function waitingFor(node: ClusterNode, rules: ReadinessRules): string | null {
  if (node.leaving !== null) return `its removal (it is ${node.leaving})`;
  if (!node.ready) return `the Ready condition${node.notReadyReason ? ` (${node.notReadyReason})` : ''}`;
  if (node.networkUnavailable) return 'its network (NetworkUnavailable)';
  if (node.cordoned) return 'an uncordon (it is cordoned)';
  const [taint] = node.taints.length > 0 ? taintKeys(node, rules).startup : [];
  if (taint) return waitingForTaint(taint);
  const resource = rules.resources.find((name) => !node.resources.includes(name));
  if (resource) return `the resource ${resource}`;
  const daemonSet = rules.daemonSets.find((name) => !node.readyDaemonSets.includes(name));
  return daemonSet ? `its pod of the DaemonSet ${daemonSet}` : null;
}

export function rulesForPool(rules: ReadinessRules, pool: Pool | null): ReadinessRules {
  const startupTaints = [...rules.startupTaints, ...(pool?.startupTaints ?? [])];
  return { ...rules, startupTaints, poolTaints: pool?.taints.map(taintKey) ?? [] };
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
