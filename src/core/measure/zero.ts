import type { Instant, Sighting } from '../time/clock';
import { addSpans, between, elapsed, exactly, type Span } from '../time/elapsed';

const LONGEST_SHORT_GAP_SECONDS = 5;

/** When something happened, in seconds from zero. */
export interface Moment extends Span {
  live: boolean;
  /** It lies in a gap so long that `best`, the gap's middle, says nothing. */
  vague: boolean;
  /** The best time for something that carries its own timestamp, which is believed only inside a gap. */
  dated(timestamp: string | null | undefined): number;
  /** Whether the timestamp falls inside the bounds. */
  holds(timestamp: string | null | undefined): boolean;
}

/** The start of both clocks: `age` before an instant, which for our own request is the instant itself. */
export class Zero {
  constructor(
    readonly anchor: Instant,
    readonly age: Span = exactly(0),
  ) {}

  get wall(): number {
    return this.anchor.wall - this.age.best;
  }

  place(instant: Instant): Span {
    return addSpans(elapsed(this.anchor, instant), this.age);
  }

  sighted({ at, since, allowance, live }: Sighting): Moment {
    const arrival = this.place(at);
    const low = Math.max(0, Math.min(this.place(since).low - allowance, arrival.low));
    return this.moment(live ? { ...arrival, low } : between(low, arrival.high), live);
  }

  /** For what had already happened when watching began. */
  before(instant: Instant): Moment {
    return this.moment(between(0, this.place(instant).high), false);
  }

  private moment(span: Span, live: boolean): Moment {
    const secondsOf = (timestamp: string | null | undefined) =>
      Date.parse(timestamp ?? '') / 1000 - this.wall;
    const holds: Moment['holds'] = (stamp) => secondsOf(stamp) >= span.low && secondsOf(stamp) <= span.high;
    const vague = !live && span.high - span.low > LONGEST_SHORT_GAP_SECONDS;
    return {
      ...span,
      live,
      vague,
      holds,
      dated: (stamp) => (!live && holds(stamp) ? secondsOf(stamp) : span.best),
    };
  }
}
