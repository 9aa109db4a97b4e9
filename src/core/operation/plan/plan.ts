import type { Caller } from '../../calls/caller';
import type { Problem } from '../../errors';
import type { Change, NewPool } from '../../pools/change';
import type { Cluster } from '../../pools/cluster';
import type { Finding, PoolFinding } from '../../pools/finding';
import type { Quota, SharedReads } from '../../pools/quota';
import type { Bounds } from '../../pools/pool';
import type { ChangeContext, Provider } from '../../pools/provider';
import type { Services } from '../../services';
import type { KubeChoice, PlannedChange } from '../../measure/events';
import type { Forecast, UpgradeChoice } from '../../measure/forecast';
import type { RunTag } from '../../measure/record';

export interface PlanOptions {
  /** Makes a scale progressive. */
  step?: number;
  pauseSeconds?: number;
  timeoutSeconds?: number;
  /** How long "busy" and throttling are waited out, where that is not the timeout. */
  patienceSeconds?: number;
  readyWhen?: string[];
  requireNodes?: boolean;
  /** Goes ahead in spite of blockers. */
  force?: boolean;
  /** The plan is only to be shown, so a cluster that the settings mark read-only will do. */
  dryRun?: boolean;
  /** Shared by plans that are made together, so that pods, budgets and quotas are read once. */
  reads?: SharedReads;
  kube?: KubeChoice;
  run?: RunTag;
  /** Without one, the plan has no forecast and costs no reading for it. */
  forecaster?: Forecaster;
  signal?: AbortSignal;
}

/** What the user saw when confirming. If the pool no longer matches it, the change is not sent. */
export interface Expectation {
  /** Null where an autoscaler is free to change it. */
  count: number | null;
  version: string | null;
  autoscale: Bounds | null;
}

/** The new nodes of one size that a change asks for, and the fewest with which it would still go on. */
export interface Demand {
  size: string;
  most: number;
  fewest: number;
}

export interface LeavingMachine {
  id: string;
  name: string;
  providerId: string | null;
  /** As planned. The machine may get a Node before the request is sent. */
  node: string | null;
}

/** A change that has been checked and can be confirmed. Making one changes nothing. */
export interface Plan extends PlannedChange {
  cluster: Cluster;
  poolUid?: string;
  witnesses?: string[];
  sandbox: boolean;
  expects: Expectation | null;
  /** For a `create`. */
  newPool?: NewPool;
  /** The machines that will be deleted, in order. */
  leaving: LeavingMachine[];
  /** Whose nodes Poolwatch drains before the request, since the cloud would not. */
  drains: 'leaving' | 'all' | null;
  /** The pool's settings that the change overwrites for a while. */
  overridden: string[];
  /** For a progressive scale, the count after each step. */
  steps: number[] | null;
  pauseSeconds: number;
  patienceSeconds?: number;

  requireNodes: boolean;
  /** Why the node clock will be unavailable. */
  nodesProblem: Problem | null;
  /** Null with nothing to go on. */
  forecast: Forecast | null;
  /** For an upgrade: the planned surge and others, fewest extra nodes first. */
  choices: UpgradeChoice[];
  /** Blockers first. A plan that has one is refused when it is started, unless it is forced. */
  findings: Finding[];
  forced: boolean;
  /** What limits extra nodes, for `quotaAllows`. Null where the change needs none, or the provider cannot tell. */
  quota: Quota | null;
  /** The new nodes of each size, with what limits them. */
  demands: (Demand & { quota: Quota })[];
  /** Set where forcing covers the drain: after this long it is given up, and the change goes on. */
  forcedDrainSeconds?: number;
}

/** What a plan is made from. */
export interface Planning {
  services: Services;
  provider: Provider;
  calls: Caller;
  context: ChangeContext;
  reads: SharedReads;
  signal: AbortSignal | undefined;
}

export type Forecaster = (
  plan: Plan,
  planning: Planning,
  signal?: AbortSignal,
) => Promise<Pick<Plan, 'forecast' | 'choices'>>;

export function addFindings(plan: Plan, ...found: PoolFinding[]): void {
  const pool = plan.change.pool ?? null;
  for (const { severity, code, ...words } of found) plan.findings.push({ severity, code, pool, ...words });
}

/** A scale-in by machine is sent as the removal of those machines. */
export function changeToSend({ change, leaving }: Plan): Change {
  if (change.action !== 'scale' || leaving.length === 0) return change;
  return { action: 'remove-machines', pool: change.pool, machines: leaving.map(({ id }) => id) };
}
