import type { Caller } from '../calls/caller';
import type { Problem } from '../errors';
import type { DatedMachines } from '../observe/look-back/outside';
import type { Sighting } from '../time/clock';
import type { Change, ChangeOf, CreateOptions, NewPool, OperationKind } from './change';
import type { ClaimFact } from './claim';
import type { Cluster, ClusterRef, ProviderId, Scope } from './cluster';
import type { PoolFinding } from './finding';
import type { KubeAccess, Subscription, WatchListener, WatchOptions } from './kubernetes';
import type { ClusterNode } from './node';
import type { Machine, NodeTemplate, Pool } from './pool';
import type { Rollout } from './rollout';
import type { Quota, SharedReads } from './quota';

export type Json = string | number | boolean | null | Json[] | { [key: string]: Json };

/** A cloud's operation. `handle` is saved in the journal, so it holds no token; null is none to poll. */
export interface CloudOperation {
  handle: Json;
  operationId: string | null;
  correlationId: string | null;
}

export interface OperationStatus {
  /** Only a terminal status of the cloud's is other than `running`. */
  state: 'running' | 'succeeded' | 'failed' | 'cancelled';
  /** The cloud's own words for where it stands. */
  progress?: string;
  /** The cloud's end time less its start time. Only when terminal. */
  serverSeconds?: number;
  /** How far `serverSeconds` may be off, where the cloud's times are whole seconds. */
  serverResolution?: number;
  /** When the end was seen, where the provider watches instead of asking. */
  seen?: Sighting;
  error?: Problem;
  retryAfterSeconds?: number;
}

export interface Submission extends CloudOperation {
  /** Set when the answer itself says that the work is over. */
  status?: OperationStatus;
  /** How long the cloud asks to be left before the first poll. */
  retryAfterSeconds?: number;
}

/** An operation that was looked up, not one whose answer we hold. */
export interface FoundOperation extends CloudOperation {
  /** Null where the cloud does not say. */
  kind: OperationKind | null;
  status: OperationStatus;
  /** Its start, and the `Date` header of the answer that listed it: both on the cloud's clock. */
  startedAt: string | null;
  serverDate: string | null;
}

/** The version and image that an upgrade leads to; null for one that it does not fix. */
export interface UpgradeTarget {
  version: string | null;
  image: string | null;
}

export interface Versions {
  /** What a pool of this cluster may run or move to, newest first. */
  available: string[];
  latestImage: string | null;
  /** Why the cloud's own list could not be read, so that these are only the versions known without it. */
  incomplete?: string;
}

export interface NodeJudgement {
  onTarget: boolean;
  deallocated: boolean;
  /** An upgrade could not drain it, and has set it aside and gone on. */
  quarantined?: boolean;
}

/** Everything that a change is checked against and built from, freshly read. */
export interface ChangeContext {
  cluster: Cluster;
  pools: Pool[];
  /** The pool that is changed; null for `create` and `update`. */
  pool: Pool | null;
  /** For `submit`: the operation's id, which is in the journal before anything is sent. A request token is made from it. */
  requestId?: string;
}

/** Settings of a pool that a change overwrites only to get its work done, by the cloud's own names. */
export type Overrides = Record<string, { was: Json; set: Json }>;

/** What a change comes to once the cloud's defaults and rules are applied. */
export interface CheckedChange {
  /** The total that a `create` makes or that new autoscaling bounds force, and the size of a new pool. */
  count?: number;
  size?: string;
  /** What the default timeout must add to outlast the cloud's own waits, such as soaks and drain limits. */
  soakSeconds?: number;
  /** The cloud would remove the pool's nodes against their disruption budgets, so Poolwatch drains them first. */
  ignoresBudgets?: boolean;
  /** The cloud picks this many of the pool's machines and ends them undrained, whatever their pods' budgets. */
  removesUndrained?: number;
  /** Put back once the change is complete or, if `undoneAfter` is given, once it has failed with that code. */
  overrides?: Overrides;
  undoneAfter?: string;
  /** All that a `create` asks for, by which two of them can be told apart. */
  settings?: object;
  /** What a `create` comes to, with all that it inherits. What the cloud is left to choose is absent. */
  newPool?: NewPool;
  /** For an upgrade: the most extra nodes that it holds at once, and the fewest with which the cloud still goes on. */
  extraNodes?: { most: number; fewest: number };
  /** The cloud drains the nodes itself, and removes a pod against its budget once it has waited this long. */
  forcesEvictionAfterSeconds?: number;
  warnings: string[];
}

export interface Check {
  name: string;
  status: 'ok' | 'warning' | 'failed';
  detail: string;
  fix?: string;
}

export interface ReadsClusters {
  scopes(calls: Caller): Promise<Scope[]>;
  /** `onPartial` is told when part of the scope did not answer, so that clusters may be missing. */
  clusters(calls: Caller, scope: Scope, onPartial?: (problem: Problem) => void): Promise<Cluster[]>;
  /** Needs rights on that one cluster only. A malformed reference is `invalid`, with no request made. */
  cluster(calls: Caller, ref: ClusterRef): Promise<Cluster>;
  /** Null where the cloud does not know the cluster, and the user has to name a context. */
  kubernetes(calls: Caller, cluster: Cluster): Promise<KubeAccess | null>;
  /** Who is signed in, and which rights on the cluster are missing. */
  doctor(calls: Caller, ref: ClusterRef): Promise<Check[]>;
}

export interface ReadsPools {
  /** Who says "done" of this pool, where that is not `Provider.cloud`. Known once the pools have been read. */
  cloudOf?(ref: ClusterRef, pool: string): string;
  /** Always read anew. Empty where the cloud hides them, and then `Cluster.readOnly` says why. */
  pools(calls: Caller, ref: ClusterRef): Promise<Pool[]>;
  /** From the pool and the cloud's size catalogue. A catalogue that cannot be read leaves its fields null. */
  nodeTemplate(calls: Caller, cluster: Cluster, pool: Pool, size: string | null): Promise<NodeTemplate>;
  /** What the pool may move to, or with no pool what a new one may run. */
  versions?(calls: Caller, cluster: Cluster, pool: Pool | null): Promise<Versions>;
}

/** Which nodes belong to a pool, and how each stands. */
export interface KnowsNodes {
  /** Whether the node belongs to the named pool, which need not exist yet or any longer. */
  owns(ref: ClusterRef, pool: string, node: ClusterNode): boolean;
  /** With no target, every node is on it. */
  judge(node: ClusterNode, target: UpgradeTarget | null): NodeJudgement;
  /** Where a node does not name its pool: reads what `owns` needs to know. What it cannot read is left out. */
  learnMembers?(calls: Caller, ref: ClusterRef, pool: string, options?: { anew: boolean }): Promise<void>;
  /** Whether a node that `owns` denies could be a new member, which only learning the members anew would show. */
  mayOwn?(ref: ClusterRef, pool: string, node: ClusterNode): boolean;
}

export interface ListsMachines {
  /** Null where the cloud cannot list them. `protection` asks for `Machine.protected` even at a read a machine. */
  machines(calls: Caller, pool: Pool, options?: { protection: boolean }): Promise<Machine[] | null>;
}

export interface ListsOperations {
  /** `operations` shows only those that are running, so a finished one is known by its result alone. */
  readonly forgetsOperations?: boolean;
  /** A finished delete leaves no trace but the pool's absence. */
  readonly forgetsDeletes?: boolean;
  /** The cloud gives no end times, so polls alone bound its clock, and they come densely while the end is likely. */
  readonly undatedEnds?: boolean;
  /**
   * The pending, running and finished operations that the cloud still shows for exactly this pool, or with
   * null for the cluster itself. This is how a lost handle is found, and what `attach` attaches to.
   */
  operations(calls: Caller, ref: ClusterRef, pool: string | null): Promise<FoundOperation[]>;
  /** One `calls.read`. An error is a failed poll, not a failed operation; `not-found` is an expired handle. */
  poll(calls: Caller, ref: ClusterRef, handle: Json): Promise<OperationStatus>;
  /** Where polls share a small budget: the state of each pool that is changing, by one read outside that budget. */
  changingPools?(calls: Caller, ref: ClusterRef): Promise<Map<string, string>>;
}

export interface ChangesPools {
  /** Scaling in is by `remove-machines`, chosen and drained by Poolwatch, since the cloud would not drain. */
  readonly scalesInByMachine: boolean;
  /** Applies the cloud's own rules, without a request, and throws `invalid` for a change that breaks one. */
  check(change: Change, context: ChangeContext): CheckedChange;
  /**
   * Why the change may do harm that was not asked for, which only forcing it gets past; null if it will not. `nodes`
   * reads all the cluster's, and gives null where they cannot be seen.
   */
  hazard?(
    calls: Caller,
    change: Change,
    context: ChangeContext,
    nodes: () => Promise<ClusterNode[] | null>,
  ): Promise<string | null>;
  /** Throws if the sign-in is sure to be refused for this change, so that nothing is drained in vain. Changes nothing. */
  checkWrite?(calls: Caller, change: Change, context: ChangeContext): Promise<void>;
  /**
   * Sends the change with exactly one `calls.write`, altering only what was asked and guarded by the eTag or
   * fingerprint in `context`. Versions in the change are resolved, and machines are ids.
   */
  submit(calls: Caller, change: Change, context: ChangeContext): Promise<Submission>;
  /**
   * Puts back each setting that still has the value which was set, with one `calls.write`; null if none has. Throws
   * `busy`, with nothing sent, while a write would disturb the pool or wake a stopped upgrade.
   */
  restore?(calls: Caller, overrides: Overrides, context: ChangeContext): Promise<Submission | null>;
}

export interface DeclaresRollouts {
  /** How an upgrade that `check` has passed will go, without a request. Null where that cannot be told. */
  rollout(change: ChangeOf<'upgrade'>, pool: Pool): Rollout | null;
}

export interface CancelsOperations {
  /** Where the cloud can stop only some kinds of change. */
  readonly cancelsOnly?: readonly Change['action'][];
  /** Checks that the running operation is this one, then asks to stop it. Throws `refused` where it cannot. */
  cancel(calls: Caller, ref: ClusterRef, pool: string | null, operation: CloudOperation): Promise<void>;
}

export interface CreatesPools {
  /** The options that `create` takes here. */
  readonly createOptions: readonly (keyof CreateOptions)[];
  /** Why this cannot be a new pool's name; null if it can. */
  nameProblem(name: string): string | null;
}

/** For pools that live in Kubernetes. Each gives undefined where the cluster has none of those. */
export interface WatchesPools {
  /** Their requests for machines. */
  watchClaims(
    ref: ClusterRef,
    listener: WatchListener<ClaimFact>,
    options: WatchOptions,
  ): Promise<Subscription<ClaimFact> | undefined>;
  watchPools(
    ref: ClusterRef,
    listener: WatchListener<Pool>,
    options: WatchOptions,
  ): Promise<Subscription<Pool> | undefined>;
}

export interface DatingOptions {
  /** Only this pool's are wanted. A provider may give the others' too. */
  pool?: string;
  /** Told what could not be read, and what that costs. The same sentence may come more than once. */
  onMissing: (sentence: string) => void;
}

export interface DatesMachines {
  /** When each machine was asked for, launched and booted, as far as the cloud says. Never a request for each machine. */
  dateMachines(calls: Caller, ref: ClusterRef, options: DatingOptions): Promise<DatedMachines[]>;
}

/** A change as the pre-flight hands it to a provider. Put each request under `reads`, which several plans may share. */
export interface PreflightRequest {
  change: Change;
  context: ChangeContext;
  reads: SharedReads;
}

/** What cannot be read is a `NotChecked` finding, and is not thrown. */
export interface ChecksAhead {
  /** What limits further nodes of this size, in the pool that is changed or created. */
  quota(calls: Caller, request: PreflightRequest, size: string): Promise<Quota>;
  /** The cloud's own findings, such as its rules on version skew. */
  findings(calls: Caller, request: PreflightRequest): Promise<PoolFinding[]>;
}

/**
 * One cloud's capabilities. Every request goes through the `Caller`, so a provider has no timing, pacing or
 * retry of its own. Methods throw a PoolwatchError, of kind `not-found` for a missing cluster or pool.
 */
export interface Provider
  extends
    ReadsClusters,
    ReadsPools,
    KnowsNodes,
    ListsMachines,
    ListsOperations,
    ChangesPools,
    Partial<CreatesPools>,
    Partial<ChecksAhead>,
    Partial<CancelsOperations>,
    Partial<DeclaresRollouts>,
    Partial<WatchesPools>,
    Partial<DatesMachines> {
  readonly id: ProviderId;
  /** Who says "done", as in "Azure finished". */
  readonly cloud: string;
}
