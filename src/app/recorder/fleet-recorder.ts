import pLimit from 'p-limit';
import { invalid, messageOf } from '../../core/errors';
import type { ClusterRef } from '../../core/pools/cluster';
import { readinessRules } from '../../core/pools/readiness';
import { plural, sameName } from '../../core/text';
import { pause } from '../../core/time/waiting';
import { resolveCluster } from '../discovery';
import type { Engine } from '../engine';
import { outerRef } from '../providers';
import { findPrunable, prune } from '../prune';
import type { TimingOptions } from '../user';
import { ClusterRecorder, type RecorderEvents } from './cluster-recorder';
import { RecorderMetrics } from './metrics';

/** Even if all share one cloud account, their reads at rest then leave a fifth of its tightest call budget. */
const POLL_SECONDS = { least: 10, perCluster: 2.5 };
/** More than the latest operations that a change is looked for among. */
const HEADERS_KEPT = 600;
/** The first lists of all at once would take far more memory than the recording. A slow one gives up its turn. */
const STARTING = { atOnce: 4, turnSeconds: 2 };
const PRUNE_SECONDS = 6 * 3600;
const TIDY_SECONDS = 600;

export interface FleetOptions {
  timing: TimingOptions;
  /** Without it nothing is deleted. */
  retainSeconds?: number;
  /** Between two reads of a cluster's pools at rest. By default it grows with the fleet. */
  pollSeconds?: number;
  events: Omit<RecorderEvents, 'dated'>;
}

/** One recorder for any number of clusters, which runs for weeks. It only reads them. */
export class FleetRecorder {
  readonly metrics: RecorderMetrics;
  private readonly recorders: ClusterRecorder[];
  private readonly stopping = new AbortController();

  constructor(
    private readonly engine: Engine,
    written: readonly string[],
    private readonly options: FleetOptions,
  ) {
    const { timing, events } = options;
    const { services } = engine;
    const names = [...new Set(written)];
    if (names.length > 1 && timing.kube?.context !== undefined)
      throw invalid(
        "--context is one cluster's, so it cannot serve several. Leave it out, or record that one alone.",
      );
    const rules = readinessRules(timing.readyWhen ?? [], services.settings().startupTaints);
    this.metrics = new RecorderMetrics(services.clock, rules, () => this.clusters());
    services.journal.keepAtMost?.(HEADERS_KEPT);

    const taken = new Map<string, ClusterRef>();
    const resolve = async (name: string, signal: AbortSignal): Promise<ClusterRef | null> => {
      const ref = await resolveCluster(services, name, { signal, onDoubt: (doubt) => events.warn(doubt) });
      const first = taken.get(ref.toLowerCase());
      if (first === undefined) taken.set(ref.toLowerCase(), ref);
      else events.warn(`"${name}" is taken for ${first}, which is recorded once.`);
      return first === undefined ? ref : null;
    };
    const pollSeconds =
      options.pollSeconds ?? Math.max(POLL_SECONDS.least, POLL_SECONDS.perCluster * names.length);
    const counted: RecorderEvents = {
      ...events,
      ended: (cluster, record) => {
        this.metrics.countOperation(cluster, record);
        events.ended(cluster, record);
      },
      dated: (...news) => this.metrics.countMilestone(...news),
    };
    this.recorders = names.map(
      (name) => new ClusterRecorder(engine, name, { timing, pollSeconds, resolve, events: counted }),
    );
  }

  clusters(): ClusterRecorder[] {
    return this.recorders.filter(({ duplicate }) => !duplicate);
  }

  /** Resolves once each cluster has been tried. It rejects for a wrong name, or if no cluster is set up right. */
  async start(): Promise<void> {
    const { clock } = this.engine.services;
    const { signal } = this.stopping;
    const inTurn = pLimit(STARTING.atOnce);
    const start = async (recorder: ClusterRecorder) => {
      const { started } = await inTurn(async () => {
        const started = signal.aborted ? undefined : recorder.start();
        await Promise.race([started, pause(clock, STARTING.turnSeconds, signal)]);
        return { started };
      });
      await started;
    };
    await Promise.all(this.recorders.map(start));
    const [fault, ...others] = this.clusters().map(({ setUpFault }) => setUpFault);
    if (fault && others.every(Boolean)) throw fault;
    for (const recorder of this.recorders) recorder.carryOn();
    this.warnOfTwins();
    void this.keepHouse();
  }

  /** With `wait`, changes under way are timed to their end; a second call without it cuts that short. */
  async stop(options: { wait: boolean }): Promise<void> {
    this.stopping.abort('stopped');
    await Promise.allSettled(this.recorders.map((recorder) => recorder.stop(options)));
  }

  /** Two references, such as a cloud's and a context, can lead to one cluster. Only its nodes tell. */
  private warnOfTwins(): void {
    const owners = new Map<string, string>();
    for (const { name, recording } of this.clusters()) {
      const uids = (recording?.pools() ?? [])
        .flatMap(({ nodes }) => nodes ?? [])
        .flatMap(({ uid }) => uid || []);
      const twin = uids.map((uid) => owners.get(uid)).find(Boolean);
      if (twin)
        this.options.events.warn(
          `${twin} and ${name} are one cluster, so the metrics count it twice. Name only one.`,
        );
      for (const uid of uids) owners.set(uid, name);
    }
  }

  private async keepHouse(): Promise<void> {
    const { clock } = this.engine.services;
    const { retainSeconds, events } = this.options;
    const { signal } = this.stopping;
    for (let round = 0; !signal.aborted; round++) {
      // Without a scrape, nothing else would drop the series of pools that are gone.
      this.metrics.refresh();
      if (retainSeconds !== undefined && round % (PRUNE_SECONDS / TIDY_SECONDS) === 0) {
        await this.pruneBefore(clock.now().wall - retainSeconds).catch((error: unknown) =>
          events.warn(`Old history could not be deleted. ${messageOf(error)}`),
        );
      }
      await pause(clock, TIDY_SECONDS, signal);
    }
  }

  private async pruneBefore(before: number): Promise<void> {
    const { engine } = this;
    const isOurs = (cluster: ClusterRef, sandbox: boolean) =>
      sandbox === (engine.services.sandbox !== null) &&
      this.clusters().some(({ name }) => sameName(outerRef(name), outerRef(cluster)));
    const { operations } = await prune(
      engine,
      await findPrunable(engine, before, isOurs),
      this.stopping.signal,
    );
    if (operations.length > 0)
      this.options.events.note(`Deleted ${plural(operations.length, 'operation')} past --retain.`);
  }
}
