import { groupBy } from '../core/analysis/groups';
import type { Forecast } from '../core/measure/forecast';
import { blockersOf } from '../core/pools/finding';
import type { ClusterUpgrade } from '../core/scenario/cluster-upgrade';
import { listOf, plural } from '../core/text';
import { describeFinding, otherWarnings } from './findings';
import { forecastSentence, forecastText } from './forecast';
import { surgeLines } from './plan';
import type { Question } from './questions';
import type { Table } from './tables';

export type ForecastUpgrade = ClusterUpgrade & { forecast: Forecast | null };

export const UPGRADE_METHOD =
  'One pool at a time, system pools first. Each is checked again before its turn, and the first failure stops the rest.';

export function upgradeTitle({ cluster, plans }: ClusterUpgrade): string {
  return plans.length > 0
    ? `Upgrade ${plural(plans.length, 'pool')} in ${cluster.name}`
    : `No pool of ${cluster.name} needs an upgrade`;
}

function stepsOf({ plans }: ClusterUpgrade) {
  return plans.map(({ change, from, environment, target, rollout, forecast }) => ({
    pool: change.pool ?? '',
    nodes: from,
    // After an upgrade that stopped, the pool shows the target already.
    runs: (
      target?.image
        ? target.image === environment.nodeImage
        : target?.version === environment.kubernetesVersion
    )
      ? 'partly upgraded'
      : target?.image
        ? environment.nodeImage
        : environment.kubernetesVersion,
    target: target?.version ?? target?.image ?? null,
    extraNodes: rollout?.extraNodes ?? null,
    time: forecast && forecastText(forecast),
  }));
}

export function orderTable(upgrade: ClusterUpgrade): Table {
  return {
    columns: ['>Order', 'Pool', '>Nodes', 'From', 'To', '>Extra nodes', 'Time'],
    rows: stepsOf(upgrade).map(({ pool, nodes, runs, target, extraNodes, time }, index) => [
      index + 1,
      pool,
      nodes,
      runs,
      target,
      extraNodes,
      time,
    ]),
  };
}

/** Blockers first. What holds for several pools is said once, and names them unless it holds for all. */
export function upgradeRemarks({ plans, findings }: ClusterUpgrade): string[] {
  const alike = groupBy([...blockersOf(findings), ...findings], (finding) => describeFinding(finding));
  const found = [...alike.values()].map((same) => {
    const pools = [...new Set(same.flatMap(({ pool }) => pool ?? []))];
    const some = pools.length > 0 && pools.length < plans.length;
    return describeFinding(same[0], some ? ` for ${listOf(pools)}` : '');
  });
  const untimed = plans.flatMap(({ nodesProblem }) =>
    nodesProblem ? `The nodes cannot be timed. ${nodesProblem.message}` : [],
  );
  return [...new Set([...found, ...plans.flatMap(otherWarnings), ...untimed])];
}

/** Why pools are not upgraded. Those that already run the same thing share a line. */
export function leftAlone({ skipped }: ClusterUpgrade): string[] {
  const groups = groupBy(skipped, ({ pool, reason }) => reason.replace(`${pool} already runs `, ''));
  return [...groups].map(([rest, members]) => {
    if (members.length === 1 || rest === members[0].reason) return members[0].reason;
    return `${listOf(members.map(({ pool }) => pool))} already run ${rest}`;
  });
}

export function describeClusterUpgrade(upgrade: ForecastUpgrade): Question {
  const { cluster, sandbox, plans, forecast } = upgrade;
  const steps = stepsOf(upgrade).map(({ pool, nodes, runs, target, extraNodes, time }, index) => {
    const facts = [
      nodes !== null && plural(nodes, 'node'),
      `${runs ?? 'unknown'} → ${target ?? 'the latest'}`,
      extraNodes !== null && `${extraNodes} extra meanwhile`,
      time,
    ];
    return `${index + 1}. ${pool}: ${facts.filter(Boolean).join(', ')}`;
  });
  return {
    title: upgradeTitle(upgrade),
    destructive: plans.length > 0,
    details: [
      `Cluster: ${cluster.ref}${sandbox ? ' (sandbox)' : ''}${cluster.version ? `, control plane ${cluster.version}` : ''}`,
      ...steps,
      ...surgeLines(plans[0]?.change),
      ...(plans.length > 0 ? [UPGRADE_METHOD, forecastSentence(forecast)] : []),
      ...leftAlone(upgrade).map((line) => `Left alone: ${line}`),
      ...upgradeRemarks(upgrade),
    ],
  };
}
