import type { Engine } from '../../app/engine';
import { messageOf } from '../../app/errors';
import { Fleet, type KnownCluster } from '../../app/fleet';
import { plural } from '../../present/format';
import { stillIndexing } from '../../present/startup/sentences';
import type { FleetContent, FleetMessage } from './fleet-contract';
import type { StartupMessage } from './startup-contract';
import { inEditorWords } from './startup-problem';

interface FleetHost {
  recorderFolders(): string[];
  readyWhen(): string[] | undefined;
  knownClusters(): Promise<Promise<KnownCluster[]>[]>;
}

/** Reads every cluster once, and again only when it is asked to. */
export class FleetSource {
  private changed: () => void = () => undefined;
  private due = true;
  private fleet: Fleet | undefined;
  private reading: AbortController | undefined;
  private days: number | undefined;

  constructor(private readonly host: FleetHost) {}

  async read(engines: readonly [Engine, ...Engine[]]) {
    const fleet = this.due || !this.fleet ? await this.load(engines) : this.fleet;
    const { days } = this;
    const ranking = days === undefined ? null : { ...fleet.rank(days * 86_400), days };
    const { left = 0, reading = 0 } = ranking ?? {};
    const clusters = reading > 0 ? `Still reading ${plural(reading, 'cluster')}…` : 'Reading…';
    const content: FleetContent = {
      view: 'fleet',
      asOf: new Date(fleet.asOf * 1000).toISOString(),
      reading: this.reading ? (left > 0 ? stillIndexing(left) : clusters) : null,
      ranking: ranking && {
        ...ranking,
        unreachable: ranking.unreachable.map((one) => ({ ...one, message: inEditorWords(one.message) })),
      },
    };
    return { title: 'Fleet', content, live: false };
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
    if (message.type !== 'period') return;
    this.days = message.days;
    this.changed();
  }

  private async load(engines: readonly [Engine, ...Engine[]]): Promise<Fleet> {
    const { host } = this;
    const settings = { folders: host.recorderFolders(), readyWhen: host.readyWhen() };
    this.reading?.abort();
    const { signal } = (this.reading = new AbortController());
    const onChange = () => this.changed();
    const known = await host.knownClusters();
    const fleet = new Fleet(engines, {
      ...settings,
      known,
      thorough: this.fleet !== undefined,
      signal,
      onChange,
    });
    this.due = false;
    const done = () => {
      if (signal.aborted) return;
      this.reading = undefined;
      this.changed();
    };
    void fleet.read().then(done, (error: unknown) => {
      if (!signal.aborted) engines[0].warn(messageOf(error));
      done();
    });
    return (this.fleet = fleet);
  }
}
