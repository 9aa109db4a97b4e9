import { basename } from 'node:path';
import type { Engine } from '../../app/engine';
import { isSandbox } from '../../app/engines';
import { readStartupFacts, startupOf, type Startup } from '../../app/startup';
import { readHistoryFirst, type PartialHistory } from '../../app/startup/history-first';
import type { ClusterFacts } from '../../core/observe/look-back/facts';
import { listOf, shortName } from '../../present/format';
import { stillIndexing, stillReading } from '../../present/startup/sentences';
import type { FleetMessage } from './fleet-contract';
import type {
  Remedy,
  ReportFormat,
  StartupContent,
  StartupMessage,
  StartupQuery,
  StartupTarget,
} from './startup-contract';
import { figuresOf } from './startup-figures';
import { problemOf, problemWith } from './startup-problem';

/** What the Start-up panel needs of the editor. Neither promise rejects. */
export interface StartupEditor {
  readyWhen(): string[] | undefined;
  saveReport(target: StartupTarget, startup: Startup, format: ReportFormat): Promise<void>;
  run(remedy: Remedy, target: StartupTarget): Promise<void>;
}

/** What has been read so far, from which any period's look-back follows with no request. */
interface Known {
  engine: Engine;
  facts: ClusterFacts;
  whole: boolean;
  storedOnly: boolean;
  latest?: { filter: string; result: Promise<Startup> };
}

function titleOf(target: StartupTarget): string {
  if ('files' in target) return `Start-up in ${listOf(target.files.map((file) => basename(file)))}`;
  return `Start-up ${target.pool === undefined ? '' : `of ${target.pool} `}in ${shortName(target.cluster)}`;
}

/** Reads a cluster or a dump once, and again only when it is asked to. */
export class StartupSource {
  private changed: () => void = () => undefined;
  private due = true;
  private reading: AbortController | undefined;
  private known: Known | undefined;
  private problem: StartupContent['problem'] = null;
  private query: StartupQuery | undefined;
  private unindexed = 0;

  constructor(
    private readonly target: StartupTarget,
    private readonly editor: StartupEditor,
    private readonly recorderFolders: () => string[],
  ) {}

  async read(engines: readonly [Engine, ...Engine[]]) {
    const { target, query } = this;
    if (this.due) void this.load(engines);
    const [before, working] = [this.state(), this.result()];
    const result = await working;
    // The page gets one consistent state, though the reading may move on while the figures are worked out.
    const { known, problem, unindexed, busy } =
      working && this.known?.latest?.result === working ? this.state() : before;
    const title = titleOf(target);
    const begun = 'files' in target ? 'Reading the dump…' : 'Reading the nodes…';
    const awaited = known?.storedOnly && !known.whole;
    const reading = result && !awaited ? (stillReading(result) ?? 'Refreshing…') : begun;
    const figures = result && query ? figuresOf(result, query) : null;
    const content: StartupContent = {
      view: 'startup',
      target,
      title,
      asOf: result?.asOf ?? null,
      reading: busy ? (unindexed > 0 ? stillIndexing(unindexed) : reading) : null,
      // The cluster is not missing while it may yet answer.
      figures: figures && awaited ? { ...figures, missing: [] } : figures,
      storedOnly: known?.storedOnly ?? false,
      problem,
    };
    return { title, content, live: false };
  }

  watch(_: Engine, changed: () => void): () => void {
    this.changed = changed;
    return () => undefined;
  }

  reload(): void {
    this.due = true;
  }

  close(): void {
    this.reading?.abort();
  }

  receive(message: StartupMessage | FleetMessage): void {
    const { editor, target } = this;
    if (message.type === 'query') {
      this.query = message.query;
      this.changed();
    } else if (message.type === 'report') {
      const result = this.known?.whole && this.known.latest?.result;
      if (result)
        void result.then(
          (whole) => editor.saveReport(target, whole, message.format),
          () => undefined,
        );
    } else if (message.type === 'remedy' && this.problem?.remedies.includes(message.remedy)) {
      void editor.run(message.remedy, target).then(() => {
        this.reload();
        this.changed();
      });
    }
  }

  private state() {
    const { known, problem, unindexed, reading } = this;
    return { known, problem, unindexed, busy: reading !== undefined };
  }

  /** Choosing a pool or turning a page does not work the look-back out again. */
  private result(): Promise<Startup> | undefined {
    const { known, target, query } = this;
    if (!known) return undefined;
    const pool = 'files' in target ? undefined : target.pool;
    const wanted = { pool, since: query?.since, until: query?.until, readyWhen: this.editor.readyWhen() };
    const filter = JSON.stringify(wanted);
    if (known.latest?.filter !== filter)
      known.latest = { filter, result: startupOf(known.engine, known.facts, wanted) };
    return known.latest.result;
  }

  private async load(engines: readonly [Engine, ...Engine[]]): Promise<void> {
    const { target } = this;
    this.due = false;
    this.reading?.abort();
    const { signal } = (this.reading = new AbortController());
    const own = engines.find((one) => isSandbox(one) === ('cluster' in target && target.sandbox));
    const engine = own ?? engines[0];
    const know = (facts: ClusterFacts, how: Pick<Known, 'whole' | 'storedOnly'>) => {
      // A cluster's facts fill in as they are read, but a history's stay as they are.
      const latest = how.storedOnly && this.known?.facts === facts ? this.known.latest : undefined;
      return (this.known = { engine, facts, latest, ...how });
    };
    const onPartial = ({ facts, storedOnly, left }: PartialHistory) => {
      if (signal.aborted) return;
      this.unindexed = left;
      // During a refresh, whole figures of a moment ago are better than a part of the new ones.
      if (facts && !this.known?.whole) know(facts, { whole: false, storedOnly });
      this.changed();
    };
    this.problem = null;
    try {
      if ('files' in target) {
        const facts = await readStartupFacts(engine, { from: target.files, signal });
        if (!signal.aborted) know(facts, { whole: true, storedOnly: false });
      } else {
        const reach = own !== undefined && target.folder === undefined;
        const reading = {
          folders: this.recorderFolders(),
          thorough: this.known?.whole,
          reach,
          signal,
          onPartial,
        };
        const read = await readHistoryFirst(engine, target, reading);
        if (signal.aborted) return;
        const storedOnly = !reach || read.failure !== undefined;
        const hadMore = storedOnly && this.known?.whole && !this.known.storedOnly;
        if (!hadMore) this.known = read.facts ? know(read.facts, { whole: true, storedOnly }) : undefined;
        this.problem = problemOf(target, read, reach);
      }
    } catch (error) {
      if (signal.aborted) return;
      if (!this.known?.whole) this.known = undefined;
      this.problem = problemWith(target, error);
    }
    if (signal.aborted) return;
    this.reading = undefined;
    this.changed();
  }
}
