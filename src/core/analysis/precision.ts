import type { Span } from '../time/elapsed';
import type { ClockReading } from '../measure/record';

/** How far apart bounds may be for one figure to stand for them. Within a gap, the figure is only a guess. */
const WIDEST = { recoveredSeconds: 0.25, seconds: 2, share: 0.1 };

/** Null unless the clock has a time with both its bounds. */
export function spanOf({ low, seconds, high }: ClockReading): Span | null {
  return low === null || seconds === null || high === null ? null : { low, best: seconds, high };
}

/** The clock has a time, but one figure would claim more than is known of it. */
export function isRough({ seconds, low, high, source }: ClockReading): boolean {
  if (seconds === null) return false;
  if (low === null || high === null) return true;
  const widest =
    source === 'recovered' ? WIDEST.recoveredSeconds : Math.max(WIDEST.seconds, WIDEST.share * seconds);
  return high - low > widest;
}

/** Its bounds are so far apart that its `seconds` is only a guess between them. Another tool's stand as reported. */
export function isGuess({ seconds, low, high, source }: ClockReading): boolean {
  if (seconds === null || source === 'imported') return false;
  return low === null || high === null || high - low > Math.max(WIDEST.seconds, WIDEST.share * seconds);
}

/** The clock's time wherever one number stands alone; null for a guess. */
export function figureOf(reading: ClockReading): number | null {
  return isGuess(reading) ? null : reading.seconds;
}

/** How long the clock is known to have run. */
export function knownSeconds(reading: ClockReading): number | null {
  return figureOf(reading) ?? reading.low;
}

/**
 * The time that may enter a distribution or a trend. Another tool's are all as coarse as its polling, so they
 * count as it reported them, unless they are only an upper bound.
 */
export function sampleOf(reading: ClockReading): number | null {
  if (reading.state !== 'done') return null;
  const span = spanOf(reading);
  const polled = reading.source === 'imported' && span !== null && span.low > 0;
  return polled || !isRough(reading) ? reading.seconds : null;
}

/** The clock ran to its end, but its time is no sample. */
export function isLeftOut(reading: ClockReading): boolean {
  return reading.state === 'done' && sampleOf(reading) === null;
}
