import { EventRecorder } from '../kubernetes/events';
import { involving } from '../kubernetes/pods';
import { Replicator, type Apiserver } from '../kubernetes/replicator';
import { isReady, isUsable } from '../kubernetes/nodes';
import type { KubeNode } from '../kubernetes/objects';
import { KubeStore, type StoreChange } from '../kubernetes/store';
import { Workloads, type BudgetSeed, type PodsSeed } from '../kubernetes/workloads';
import type { Behaviour } from './behaviour';
import { DEFAULT_DELAYS, type Delays } from './delays';
import type { Machine, MachineCluster } from './machine';
import type { Past } from './past';
import { SimPool, type PoolSpec } from './pool';

/** What the seed of a cluster of any cloud may hold. */
export interface CommonSeed {
  name: string;
  /** For all its pools, later ones too. A pool's own behaviour outranks it. */
  behaviour?: Behaviour;
  /**
   * Keeps its Kubernetes objects in this real API server, and reads cordons and evictions back from there.
   * Faults do not reach it, and it gets no Leases and none of the Events of an ordinary start.
   */
  apiserver?: Apiserver;
  /** Each as `NAMESPACE/NAME`. Every node gets a pod of each. */
  daemonSets?: string[];
  /** A real API server dates everything itself, so with one there is no past. */
  past?: Past;
  pods?: PodsSeed[];
  budgets?: BudgetSeed[];
}

export interface ClusterSpec {
  /** As a client names it, such as `aks:SUBSCRIPTION/GROUP/NAME`. */
  ref: string;
  /** Its kubeconfig context, unique in the sandbox. Null for machines that join no Kubernetes. */
  context: string | null;
  /** The control plane's version, without a `v`. */
  version: string;
  /** Its delays, where they differ from the defaults. */
  delays?: Partial<Delays>;
  seed: CommonSeed;
}

const SEEDED_PODS_AGE = 420;

type ClusterWorld = MachineCluster['world'] & { token: string; site: { url: string; caPem: string } };

/** A cluster's machines and its Kubernetes, whichever cloud it is in. */
export class SimCluster {
  readonly ref: string;
  readonly name: string;
  readonly context: string | null;
  readonly store: KubeStore;
  readonly workloads: Workloads;
  readonly events: EventRecorder;
  readonly replicator: Replicator | null;
  readonly pools = new Map<string, SimPool>();
  /** By pool name, whether or not that pool exists yet. */
  readonly behaviours = new Map<string, Behaviour>();
  /** The machine behind each Node, for as long as the Node exists. */
  readonly owners = new Map<string, Machine>();

  constructor(
    readonly world: ClusterWorld,
    readonly spec: ClusterSpec,
  ) {
    const { ref, context, seed } = spec;
    this.ref = ref;
    this.name = seed.name;
    this.context = context;
    this.store = new KubeStore(world);
    const committed = (change: StoreChange, sent: number) => {
      if (change.resource === 'nodes') this.nodeCommitted(change, sent);
    };
    this.replicator = seed.apiserver ? new Replicator(world, this.store, seed.apiserver, committed) : null;
    if (!this.replicator) this.store.subscribe((change) => committed(change, world.now()));
    this.events = new EventRecorder(world, this.store, this.replicator !== null);
    this.workloads = new Workloads(world, this.store, this.events, {
      delaysOn: (node) => (this.owners.get(node)?.pool ?? this).delays,
      selectorOf: (pool) => this.pool(pool).spec.selector,
    });
  }

  get past(): Past | undefined {
    return this.replicator ? undefined : this.spec.seed.past;
  }

  get daemonSets(): string[] {
    return this.spec.seed.daemonSets ?? [];
  }

  get behaviour(): Behaviour | undefined {
    return this.spec.seed.behaviour;
  }

  get delays(): Delays {
    return { ...DEFAULT_DELAYS, ...this.spec.delays, ...this.behaviour?.delays };
  }

  /** How a client that holds `token` reaches its Kubernetes API. A real one must know any token added later. */
  access(token: string): Apiserver {
    const { url, caPem } = this.world.site;
    const server = `${url}/k8s/${encodeURIComponent(this.context ?? '')}`;
    const { apiserver } = this.spec.seed;
    if (!apiserver) return { server, caPem, token };
    return token === this.world.token ? apiserver : { ...apiserver, token };
  }

  addPool(spec: PoolSpec, behaviour?: Behaviour): SimPool {
    const pool = new SimPool(this, spec);
    this.pools.set(spec.name, pool);
    if (behaviour) this.behaviours.set(spec.name, { ...behaviour });
    return pool;
  }

  /** Adds the seed's pods and budgets, once every pool is there. */
  seedWorkloads(): void {
    const { world, workloads, events, past } = this;
    const { pods = [], budgets = [] } = this.spec.seed;
    world.at(world.now() - (past ? SEEDED_PODS_AGE : 0), () => {
      for (const seed of pods) workloads.addPods(seed);
      for (const budget of budgets) workloads.addBudget(budget);
      if (!past) return;
      const message = "pod didn't trigger scale-up: 1 Insufficient cpu";
      world.after(this.delays.autoscalerScan, () => {
        for (const pod of workloads.waiting())
          events.routine(involving(pod), {
            source: 'cluster-autoscaler',
            reason: 'NotTriggerScaleUp',
            message,
          });
      });
    });
  }

  /** Renewals and expiries are caught up with when they are read, which spares a timer for each node and event. */
  refresh(resource: string): void {
    if (resource === 'events') this.events.expire(true);
    if (resource === 'leases' && !this.replicator)
      for (const { kubelet } of this.owners.values()) kubelet.renewLease();
  }

  /** Its machines and their Nodes must be removed separately. */
  dropPool(pool: SimPool): void {
    if (this.pools.get(pool.name) === pool) this.pools.delete(pool.name);
  }

  pool(name: string): SimPool {
    const pool = this.pools.get(name);
    if (pool) return pool;
    throw new Error(`${this.name} has no pool ${name}. It has: ${[...this.pools.keys()].join(', ')}.`);
  }

  private nodeCommitted({ type, object }: StoreChange, sent: number): void {
    const node = object as KubeNode;
    const { name } = node.metadata;
    const machine = this.owners.get(name);
    if (!machine) return;
    const { pool, truth } = machine;
    const before = pool.committedNodes.get(name);
    const now = this.world.now();
    if (type === 'DELETED') {
      truth.removed = now;
      pool.committedNodes.delete(name);
      this.owners.delete(name);
    } else {
      const became = (test: (node: KubeNode) => boolean) => test(node) && !(before && test(before));
      if (!before) truth.registered = now;
      if (became(isReady)) truth.ready = now;
      if (became(isUsable)) truth.schedulable = now;
      if (became(({ spec }) => spec.unschedulable === true)) truth.cordoned = now;
      if (before && became((other) => !isReady(other))) truth.down = now;
      pool.committedNodes.set(name, node);
    }
    this.world.truth.review(pool, sent);
  }
}
