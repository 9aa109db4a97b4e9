import type { GroupSummary } from '../analysis/summary';
import type { OperationKind } from '../pools/change';
import type { ClusterRef } from '../pools/cluster';
import type { Bottleneck, ClockState, OperationRecord, Outcome } from '../measure/record';

/** `interrupted` is a run that nobody is writing and that did not end: it can be resumed or cleaned up. */
export type RunStatus = 'running' | 'stopping' | 'interrupted' | 'succeeded' | 'failed' | 'cancelled';

/** A pool that a run made, or may have made, and that is not known to be gone. */
export interface Leftover {
  run: string;
  cluster: ClusterRef;
  pool: string;
  reason: string;
}

/** One operation of a run, light enough to send hundreds of times a minute. */
export interface RunRow {
  id: string;
  kind: OperationKind;
  pool: string | null;
  step: string;
  variant: string | null;
  repetition: number;
  outcome: Outcome;
  phase: OperationRecord['phase'];
  /** Seconds from the run's start to when it was queued, and to its zero; the latter is null until it is sent. */
  queuedAt: number;
  startAt: number | null;
  /** The wait for a slot and for Poolwatch's own pacing; then that for the cloud, of which some for throttling. */
  queuedSeconds: number;
  waitedSeconds: number;
  throttledSeconds: number;
  acceptedSeconds: number | null;
  /** Seconds from `startAt`; while a clock runs, what it shows now. */
  controlPlane: RowClock;
  nodes: RowClock;
  bottleneck: Bottleneck;
  overBudget: boolean;
  error: string | null;
}

interface RowClock {
  state: ClockState;
  seconds: number | null;
  /** Its bounds in words, where one figure would claim too much. Where they are far apart, `seconds` is the lower. */
  range?: string;
}

export interface BudgetResult {
  group: string;
  budgetSeconds: number;
  /** The operations that took longer, and the longest time of all. */
  over: string[];
  slowestSeconds: number | null;
}

/** A run in a list. */
export interface RunListing {
  id: string;
  name: string;
  sandbox: boolean;
  clusters: ClusterRef[];
  variants: string[];
  startedAt: string;
  status: RunStatus;
  /** This process is its writer, so it can stop it. */
  mine: boolean;
  resumable: boolean;
  /** Empty while it runs. */
  leftovers: Leftover[];
  /** It upgrades a cluster's own pools. */
  keepsPools?: true;
  /** Only its operations are known. */
  imported?: true;
}

/** A run as a host draws it at one instant. It is plain JSON. */
export interface RunView extends RunListing {
  /** The length of the time axis: seconds from the start until now, or until the end, less the idle time of its breaks. */
  elapsed: number;
  /** Operations of the scenario's steps, without those that clean up. */
  progress: { planned: number; running: number; succeeded: number; failed: number };
  rows: RunRow[];
  summaries: GroupSummary[];
  budgets: BudgetResult[];
  warnings: string[];
}

export function isLive({ status }: RunListing): boolean {
  return status === 'running' || status === 'stopping';
}
