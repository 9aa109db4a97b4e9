import { groupBy } from '../core/analysis/groups';
import type { UpgradeChoice } from '../core/measure/forecast';
import type { OperationRecord } from '../core/measure/record';
import type { CancelWay } from '../core/operation/cancelling';
import type { OperationView } from '../core/operation/view';
import type { Change } from '../core/pools/change';
import { shortName } from '../core/pools/cluster';
import type { Pool } from '../core/pools/pool';
import type { CleanupPlan } from '../core/scenario/cleanup';
import { poolName } from '../core/scenario/marks';
import { FORCED, type RunPlan } from '../core/scenario/run-plan';
import type { RunView } from '../core/scenario/run-view';
import { countTasks, type Task } from '../core/scenario/tasks';
import { listOf, plural } from '../core/text';
import { withFindings } from './findings';
import { titleOf } from './title';

/** The words of a confirmation: a question's worth of title, and the lines beneath it. */
export interface Question {
  title: string;
  details: string[];
  destructive: boolean;
  /** Ways to run an upgrade, to be shown side by side. */
  choices?: UpgradeChoice[];
}

/** Asks for a pool's new count, and says how it stands. `present` is null where that is not known. */
export function countPrompt(
  { limits }: Pool,
  { asked, present }: { asked: number | null; present: number | null },
): string {
  const standing =
    present === asked
      ? asked !== null && `It has ${asked} now.`
      : present === null
        ? `It was last asked for ${asked}.`
        : `It has ${present}${asked === null ? ' now' : ` of the ${asked} asked for`}.`;
  const range = limits && `Its limits are ${limits.min} to ${limits.max}.`;
  return ['How many nodes in total?', standing, range].filter(Boolean).join(' ');
}

function describeChange(change: Change): string {
  switch (change.action) {
    case 'create': {
      if (change.like && !change.sizes && change.count === undefined)
        return `create like ${change.like}${change.version ? ` on ${change.version}` : ''}`;
      const groups = change.sizes ?? [{ count: change.count ?? 0, size: change.size ?? 'nodes' }];
      const nodes = groups.map(({ count, size }) => `${count} × ${size}`).join(' + ');
      return `create ${nodes}${change.like ? ` like ${change.like}` : ''}${change.version ? ` on ${change.version}` : ''}`;
    }
    case 'scale':
      return `scale to ${change.count}`;
    case 'upgrade':
      return `upgrade to ${change.to ?? 'the latest image'}`;
    default:
      return change.action === 'update' ? 'update the cluster' : change.action;
  }
}

function describeStep(tasks: Task[]): string {
  return tasks
    .map(({ change, step }) => `${describeChange(change)}${step ? ` in steps of ${step}` : ''}`)
    .join(' and at once ');
}

export function describeRun(plan: RunPlan): Question {
  const { courses, peak, repeat } = plan;
  const clusters = [...new Set(courses.map(({ cluster }) => cluster))];
  const vcpus = peak.vcpus === null ? 'an unknown number of vCPUs' : plural(peak.vcpus, 'vCPU');
  const surge = courses.some((variantPlan) => countTasks(variantPlan, 'upgrade') > 0)
    ? ", plus the upgrades' surge nodes"
    : '';
  const order = courses.length > 1 ? ` of ${courses.length} interleaved variants` : '';
  const details = [
    `${clusters.length > 1 ? 'Clusters' : 'Cluster'}: ${listOf(clusters)}${plan.sandbox ? ' (sandbox)' : ''}`,
    `Peak: ${plural(peak.pools, 'pool')}, ${plural(peak.nodes, 'node')} and ${vcpus}${surge}`,
    `${plural(plan.operations, 'operation')} in ${plural(repeat, 'repetition')}${order}`,
    ...courses.map(({ variant, pools, concurrency, steps }) => {
      const pace = concurrency < pools ? `, ${concurrency} at a time` : '';
      const subject = peak.pools > 0 ? ` (${plural(pools, 'pool')}${pace})` : '';
      return `${variant ?? 'Steps'}${subject}: ${steps.map(describeStep).join(', then ')}`;
    }),
  ];
  if (peak.pools > 0) {
    details.push(
      `Its pools are named from ${poolName(plan.id, 0, plan.naming)} on, tagged, tainted, and deleted at the end.`,
    );
  }
  if (plan.options.force) details.push(FORCED);
  return { title: `Run ${plan.name}`, details: [...details, ...withFindings(plan)], destructive: false };
}

export function describeResume(run: RunView, stopping: boolean): Question {
  const { name, clusters, sandbox, progress, leftovers, startedAt } = run;
  const rest = stopping
    ? `It was being stopped, so ${run.keepsPools ? 'no other pool is begun' : 'only its clean-up is left'}.`
    : `${progress.succeeded + progress.failed} of ${plural(progress.planned, 'operation')} have ended. The rest are made now, and none twice.`;
  const held = leftovers.length > 0 ? [`It holds ${listOf(leftovers.map(({ pool }) => pool))}.`] : [];
  return {
    title: `Resume the run of ${name} begun at ${startedAt}`,
    details: [`Cluster: ${listOf(clusters)}${sandbox ? ' (sandbox)' : ''}`, rest, ...held],
    destructive: false,
  };
}

export function describeStopRun({ name, keepsPools }: RunView): Question {
  const details = [
    keepsPools
      ? 'The pool that is being upgraded is finished, and no other is begun.'
      : "Nothing new is sent. Operations under way finish in the cloud, and then the run's pools are deleted.",
  ];
  return { title: `Stop the run "${name}"`, details, destructive: true };
}

export function describeCleanup({ pools, skipped, force }: CleanupPlan): Question {
  const groups = groupBy(pools, ({ run, cluster }) => `Run ${run}, in ${cluster}`);
  return {
    title: pools.length > 0 ? `Delete ${plural(pools.length, 'leftover pool')}` : 'No pools are left over',
    destructive: pools.length > 0,
    details: [
      ...[...groups].map(
        ([place, members]) =>
          `${place}: ${listOf(
            members.map(({ pool }) => pool),
            20,
          )}`,
      ),
      ...(pools.length > 0
        ? ["Each is deleted with its nodes, and only if it still has its run's tag."]
        : []),
      ...(force && pools.length > 0 ? [FORCED] : []),
      ...skipped.map((id) => `Run ${id} is still going, so its pools are left alone.`),
    ],
  };
}

/** The cloud has accepted nothing yet, so stopping is Poolwatch's own affair. */
function isUnsent({ phase, steps = [] }: OperationRecord): boolean {
  return ['preparing', 'draining', 'waiting'].includes(phase) && steps.length <= 1;
}

function whatIsCalledOff({ cloud, phase }: OperationRecord): string[] {
  return [
    `${cloud} has not accepted the change yet, and will not be asked for it.`,
    ...(phase === 'draining'
      ? ['The nodes that Poolwatch cordoned are uncordoned. Pods already evicted do not move back.']
      : []),
  ];
}

export function isCancellable({ record, cancels }: Pick<OperationView, 'record' | 'cancels'>): boolean {
  return record.outcome === 'running' && cancels !== undefined;
}

export function describeCancel(record: OperationRecord, way: CancelWay): Question {
  const subject = `"${titleOf(record)}" in ${shortName(record.cluster)}`;
  const cluster = `Cluster: ${record.cluster}${record.sandbox ? ' (sandbox)' : ''}`;
  if (way === 'steps') {
    const running = record.phase === 'timing' ? 'The step that is under way goes on to its end. ' : '';
    return {
      title: `Send no further step of ${subject}`,
      details: [cluster, `${running}The pool keeps the count that it has reached by then.`],
      destructive: false,
    };
  }
  if (way === 'unsent')
    return {
      title: `Call off ${subject}`,
      details: [cluster, ...whatIsCalledOff(record)],
      destructive: false,
    };
  return {
    title: `Ask ${record.cloud} to stop ${subject}`,
    details: [
      cluster,
      'What it has already done is not rolled back, and the pool may be left partly changed.',
      'To leave it running and only stop timing it, stop watching instead.',
    ],
    destructive: true,
  };
}

/** Not so of a change that the cloud has no part in, such as an autoscaler's. */
export function cloudHasEnded(record: OperationRecord): boolean {
  return ['done', 'failed', 'cancelled'].includes((record.steps?.at(-1) ?? record).controlPlane.state);
}

export function describeStopWatching(record: OperationRecord): Question {
  const unsent = record.phase !== 'timing' || record.plannedSteps !== undefined;
  return {
    title: `Stop watching "${titleOf(record)}"`,
    details:
      isUnsent(record) && record.origin === 'poolwatch'
        ? whatIsCalledOff(record)
        : [
            cloudHasEnded(record)
              ? `${record.cloud} has ended its part; only the wait for the nodes stops. You can resume watching later.`
              : `The operation keeps running in ${record.cloud}; only Poolwatch's clocks stop. You can resume watching later.`,
            ...(unsent ? ['A request that has not been sent yet will not be sent.'] : []),
          ],
    destructive: false,
  };
}
