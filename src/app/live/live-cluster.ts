import pLimit from 'p-limit';
import type { Cluster, ClusterRef } from '../../core/pools/cluster';
import { healthOf } from '../../core/pools/health';
import {
  overviewOf,
  readLongSince,
  readPoolDetails,
  type PoolDetails,
  type PoolOverview,
} from '../../core/pools/overview';
import type { Health, Pool } from '../../core/pools/pool';
import type { Provider } from '../../core/pools/provider';
import type { Engine } from '../engine';
import { Throttle } from './throttle';
import { ClusterWatches } from './cluster-watches';
import { halfShareOf } from './half-share';

const REREAD_SECONDS = { idle: 60, changing: 10, afterNodes: 3 };
const REDRAW_SECONDS = 0.3;
/** The editor refreshes one row at a time, so a row that waited longer for the cloud would freeze the whole tree. */
const PATIENCE_MS = 2000;
/** Dating machines draws on the cloud's scarcest limits, and only finds those that are 15 minutes late. */
const REDATE_MS = 120_000;
const UNKNOWN: Health = { status: 'Unknown', reason: null, message: null };

export interface Reading {
  provider: Provider;
  cluster: Cluster;
  pools: Pool[];
  health: Map<string, Health>;
}

/** One cluster as the tree shows it. It watches and reads again only while it is in sight. */
export class LiveCluster {
  private readonly details = new Map<
    string,
    { of: Pool; queued: boolean; loading: Promise<PoolDetails>; value?: PoolDetails }
  >();
  private readonly dates = new Map<string, { notBefore: number; longSince?: string[] }>();
  private readonly overviews = new WeakMap<Pool, { from: unknown[]; overview: PoolOverview }>();
  private readonly fewAtOnce = pLimit(4);
  private readonly rereads: Throttle;
  private readonly redraws: Throttle;
  private loading: Promise<void> | undefined;
  private inSight = false;

  reading: Reading | undefined;
  /** Why the last read failed. */
  problem: unknown;
  watches: ClusterWatches | undefined;

  constructor(
    readonly engine: Engine,
    readonly ref: ClusterRef,
    redraw: () => void,
    private readonly onError: (error: unknown) => void,
  ) {
    this.rereads = new Throttle(() => this.read(), onError);
    this.redraws = new Throttle(redraw, onError);
  }

  /** Resolves at once if it was read before. */
  async load(): Promise<void> {
    if (!this.reading && this.problem === undefined) await this.read();
  }

  setInSight(inSight: boolean): void {
    if (this.inSight === inSight) return;
    this.inSight = inSight;
    if (inSight) return this.reread(0);
    this.rereads.cancel();
    this.closeWatches();
  }

  reread(withinSeconds: number): void {
    if (this.inSight) this.rereads.within(withinSeconds);
  }

  /** Also reconnects, since the way to Kubernetes may have changed. */
  reload(): void {
    this.closeWatches();
    this.reread(0);
  }

  /** A pool's machines and templates cost further calls, so they are read only when asked for, once a reading. */
  detailsOf({ cluster }: Reading, pool: Pool): Promise<PoolDetails> {
    const earlier = this.details.get(pool.name);
    // A read that has not begun serves the newer reading too, so the queue never outgrows the pools.
    if (earlier?.queued) earlier.of = pool;
    if (earlier?.of === pool) return earlier.loading;
    const loading: Promise<PoolDetails> = this.fewAtOnce(() => {
      entry.queued = false;
      return readPoolDetails(halfShareOf(this.engine.services), cluster, entry.of);
    }).then((value) => {
      const shown = (details?: PoolDetails) =>
        JSON.stringify([details?.machines, details?.machinesError?.message]);
      const changed = !entry.value || shown(value) !== shown(entry.value);
      entry.value = value;
      if (changed) this.redraw();
      this.date(entry.of, value).catch(this.onError);
      return value;
    });
    const entry = { of: pool, queued: true, loading, value: earlier?.value };
    this.details.set(pool.name, entry);
    return loading;
  }

  /** The details read last, while newer ones are fetched in the background. Undefined if the first are slow to come. */
  async latestDetailsOf(reading: Reading, pool: Pool): Promise<PoolDetails | undefined> {
    const known = this.details.get(pool.name)?.value;
    const loading = this.detailsOf(reading, pool);
    if (!known)
      return Promise.race([loading, new Promise<undefined>((giveUp) => setTimeout(giveUp, PATIENCE_MS))]);
    loading.catch(this.onError);
    return known;
  }

  /** Counted again only when it may differ, so that one pool's change does not walk the whole cluster's nodes. */
  overview({ provider, health }: Reading, pool: Pool): PoolOverview {
    const read = this.details.get(pool.name)?.value;
    const nodes = this.watches?.nodesOf(pool.name) ?? null;
    const { startupTaints } = this.engine.services.settings();
    const longSince = this.dates.get(pool.name)?.longSince;
    const from = [read, longSince, nodes, startupTaints.join()];
    const known = this.overviews.get(pool);
    if (known?.from.every((part, index) => part === from[index])) return known.overview;
    const details = {
      machines: null,
      templates: new Map(),
      ...read,
      longSince,
      health: health.get(pool.name) ?? UNKNOWN,
    };
    const overview = overviewOf({ pool, details, nodes }, provider, startupTaints);
    this.overviews.set(pool, { from, overview });
    return overview;
  }

  /** Apart from the details, since it can wait minutes for its turn. */
  private async date(pool: Pool, { machines }: PoolDetails): Promise<void> {
    const nodes = this.watches?.nodesOf(pool.name);
    const dates = this.dates.get(pool.name) ?? { notBefore: 0 };
    if (!nodes || performance.now() < dates.notBefore) return;
    this.dates.set(pool.name, dates);
    dates.notBefore = Infinity;
    dates.longSince = await readLongSince(halfShareOf(this.engine.services), pool, machines, nodes).finally(
      () => (dates.notBefore = 0),
    );
    if (!dates.longSince) return;
    dates.notBefore = performance.now() + REDATE_MS;
    this.redraw();
  }

  private redraw(): void {
    this.redraws.within(REDRAW_SECONDS);
  }

  private read(): Promise<void> {
    return (this.loading ??= this.readNow().finally(() => (this.loading = undefined)));
  }

  private async readNow(): Promise<void> {
    const services = halfShareOf(this.engine.services);
    try {
      const provider = await services.provider(this.ref);
      const cluster = await provider.cluster(services.pacer.caller(), this.ref);
      const pools = await services.pools.read(cluster.ref);
      const health = new Map(
        await Promise.all(pools.map(async (pool) => [pool.name, await healthOf(services, pool)] as const)),
      );
      // Machines that nobody asked about since the last reading would only grow stale.
      for (const [name, { of }] of this.details)
        if (!this.reading?.pools.includes(of)) this.details.delete(name);
      this.reading = { provider, cluster, pools, health };
      this.problem = undefined;
      this.watch(this.reading);
    } catch (error) {
      this.problem = error;
    }
    this.redraw();
    const changing = this.reading?.pools.some(({ activity }) => activity === 'changing');
    this.reread(changing ? REREAD_SECONDS.changing : REREAD_SECONDS.idle);
  }

  private watch({ provider, cluster }: Reading): void {
    if (!this.inSight || (this.watches && this.watches.state !== 'failed')) return;
    this.closeWatches();
    this.watches = new ClusterWatches({
      services: this.engine.services,
      provider,
      cluster,
      pools: () => this.reading?.pools.map(({ name }) => name) ?? [],
      changed: () => this.redraw(),
      poolsChanged: () => this.reread(REREAD_SECONDS.afterNodes),
    });
    void this.watches.open();
  }

  private closeWatches(): void {
    this.watches?.close();
    this.watches = undefined;
  }
}
