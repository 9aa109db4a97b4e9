import { Counter, Gauge, Histogram, Registry } from 'prom-client';
import { startsOf } from '../../core/analysis/phases';
import { phasesOf, type Milestone, type PhaseSpan } from '../../core/measure/milestones';
import type { OperationRecord } from '../../core/measure/record';
import { TRUSTED_SECONDS } from '../../core/observe/look-back/facts';
import type { PoolStatus } from '../../core/observe/observer';
import type { Recording } from '../../core/observe/recorder';
import { targetCount } from '../../core/observe/timeline';
import type { ClusterNode } from '../../core/pools/node';
import { rulesForPool, waitingFor, type ReadinessRules } from '../../core/pools/readiness';
import type { Clock } from '../../core/time/clock';

const BUCKETS = [2, 5, 10, 20, 30, 45, 60, 90, 120, 180, 300, 600, 1800];
/** The series of a pool that is gone stay for its last counts to be scraped: this long, and for this many a cluster. */
const GONE = { seconds: 3600, pools: 20 };

export interface MeteredCluster {
  name: string;
  recording: Pick<Recording, 'pools' | 'podsWaiting'> | undefined;
  problem(): string | null;
}

/** What has to be removed when a pool is gone. */
interface PoolSeries {
  lastSeen: number;
  phases: Map<string, PhaseSpan>;
  operations: Map<string, { kind: string; outcome: string }>;
}

const secondsOf = (stamp: string | null) => Date.parse(stamp ?? '') / 1000;

/** Nodes that are asked for or registered, and not yet Ready. One that failed long after it joined is not starting. */
function nodesWaiting(
  { pool, isDeallocated }: PoolStatus,
  nodes: ClusterNode[],
  base: ReadinessRules,
): number {
  const rules = rulesForPool(base, pool);
  const isStarting = (node: ClusterNode) =>
    waitingFor(node, rules) !== null &&
    !node.cordoned &&
    node.leaving === null &&
    !isDeallocated(node) &&
    (node.ready || !(secondsOf(node.readyChangedAt) - secondsOf(node.createdAt) > TRUSTED_SECONDS));
  const unregistered = pool.foundByLabels ? 0 : (targetCount(pool) ?? 0) - nodes.length;
  return nodes.filter(isStarting).length + Math.max(0, unregistered);
}

/** What Prometheus scrapes. Labels hold clusters' references and pools' names, and no other outside text. */
export class RecorderMetrics {
  private readonly registry = new Registry();
  private readonly series = new Map<string, Map<string, PoolSeries>>();
  private readonly up = this.gauge(
    'cluster_up',
    '1 while the node watch is current, the pools can be read and the journal written.',
  );
  private readonly pods = this.gauge('pods_waiting', 'Pods that the scheduler cannot place.');
  private readonly nodes = this.gauge(
    'nodes_waiting',
    'Nodes that are asked for or registered, and not yet Ready.',
    'pool',
  );
  private readonly healthy = this.gauge(
    'pool_registration_healthy',
    "1 if the pool's machines register as nodes, and 0 if they fail to. Absent while that is unknown.",
    'pool',
  );
  private readonly phases = new Histogram({
    name: 'poolwatch_node_phase_seconds',
    help: "Time between two neighbouring milestones of a node's start.",
    labelNames: ['cluster', 'pool', 'from', 'to'],
    buckets: BUCKETS,
    registers: [this.registry],
  });
  private readonly operations = new Counter({
    name: 'poolwatch_operations_total',
    help: 'Changes to pools that were recorded to their end.',
    labelNames: ['cluster', 'pool', 'kind', 'outcome'],
    registers: [this.registry],
  });

  readonly contentType = this.registry.contentType;

  constructor(
    private readonly clock: Clock,
    private readonly rules: ReadinessRules,
    private readonly clusters: () => MeteredCluster[],
  ) {}

  text(): Promise<string> {
    this.refresh();
    return this.registry.metrics();
  }

  countOperation(cluster: string, record: OperationRecord): void {
    const { kind, outcome } = record;
    this.count(cluster, record.pool ?? '', { kind, outcome }, 1);
    for (const phase of startsOf(record).flatMap(phasesOf)) this.observe(cluster, record.pool ?? '', phase);
  }

  /** For a milestone that these nodes lacked when their operation was counted. */
  countMilestone(cluster: string, record: OperationRecord, nodes: string[], milestone: Milestone): void {
    const nodeTimings = record.nodeTimings.filter(({ name }) => nodes.includes(name));
    for (const phase of startsOf({ ...record, nodeTimings }).flatMap(phasesOf))
      if (phase.from === milestone || phase.to === milestone) this.observe(cluster, record.pool ?? '', phase);
  }

  /** Sets the gauges, and drops the series of pools that are gone. A cluster that is down has no gauge but `up`. */
  refresh(): void {
    for (const gauge of [this.up, this.pods, this.nodes, this.healthy]) gauge.reset();
    for (const metered of this.clusters()) {
      const { name: cluster, recording } = metered;
      const up = metered.problem() === null;
      this.up.set({ cluster }, Number(up));
      const pods = up ? recording?.podsWaiting() : null;
      if (pods != null) this.pods.set({ cluster }, pods);
      const present = new Set<string>();
      for (const status of recording?.pools() ?? []) {
        const { nodes, health } = status;
        const pool = status.pool.name;
        // A pool that is known only by its nodes' labels is listed for ever, though it may have been deleted.
        if (status.pool.foundByLabels && status.pool.actual === 0) continue;
        present.add(pool);
        this.seriesOf(cluster, pool);
        if (up && nodes) this.nodes.set({ cluster, pool }, nodesWaiting(status, nodes, this.rules));
        if (up && health !== 'Unknown') this.healthy.set({ cluster, pool }, Number(health === 'True'));
      }
      this.dropGone(cluster, present);
    }
  }

  private gauge(name: string, help: string, ...labels: string[]): Gauge {
    const labelNames = ['cluster', ...labels];
    return new Gauge({ name: `poolwatch_${name}`, help, labelNames, registers: [this.registry] });
  }

  private seriesOf(cluster: string, pool: string): PoolSeries {
    const pools = this.series.get(cluster) ?? new Map<string, PoolSeries>();
    const known = pools.get(pool);
    const series = known ?? { lastSeen: 0, phases: new Map(), operations: new Map() };
    series.lastSeen = this.clock.now().mono;
    this.series.set(cluster, pools.set(pool, series));
    if (known) return series;
    // `increase` cannot see what a series began with, so those that every pool will have begin at zero.
    for (const outcome of ['succeeded', 'failed']) this.count(cluster, pool, { kind: 'scale', outcome }, 0);
    const joining = { from: 'registered', to: 'ready' } as const;
    series.phases.set(`${joining.from} ${joining.to}`, joining);
    this.phases.zero({ cluster, pool, ...joining });
    return series;
  }

  private count(cluster: string, pool: string, labels: { kind: string; outcome: string }, by: number): void {
    this.seriesOf(cluster, pool).operations.set(`${labels.kind} ${labels.outcome}`, labels);
    this.operations.inc({ cluster, pool, ...labels }, by);
  }

  private observe(
    cluster: string,
    pool: string,
    { from, to, seconds }: PhaseSpan & { seconds: number },
  ): void {
    this.seriesOf(cluster, pool).phases.set(`${from} ${to}`, { from, to });
    this.phases.observe({ cluster, pool, from, to }, seconds);
  }

  private dropGone(cluster: string, present: ReadonlySet<string>): void {
    const pools = this.series.get(cluster) ?? new Map<string, PoolSeries>();
    const now = this.clock.now().mono;
    const gone = [...pools]
      .filter(([pool]) => !present.has(pool))
      .sort(([, a], [, b]) => b.lastSeen - a.lastSeen);
    for (const [rank, [pool, { lastSeen, phases, operations }]] of gone.entries()) {
      if (rank < GONE.pools && now - lastSeen < GONE.seconds) continue;
      for (const phase of phases.values()) this.phases.remove({ cluster, pool, ...phase });
      for (const labels of operations.values()) this.operations.remove({ cluster, pool, ...labels });
      pools.delete(pool);
    }
  }
}
