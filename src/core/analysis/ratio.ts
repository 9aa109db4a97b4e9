import ttest2 from '@stdlib/stats-ttest2';
import { mean, median, sampleVariance } from 'simple-statistics';
import type { Span } from '../time/elapsed';

export type Interval = [low: number, high: number];

export interface Ratio {
  ratio: number;
  /** Null with fewer than two samples a side. */
  intervals: {
    /** At 95%, from the samples' spread alone. */
    sampling: Interval;
    /** Widened by the error of measurement that the two sides do not share. The verdict rests on it. */
    stated: Interval;
    /** Widened by all of that error, as if it leant one way on one side and the other way on the other. */
    worst: Interval;
    /** Of the difference between the logarithms of one sample from each side. */
    variance: number;
  } | null;
}

/** Times are kept to the millisecond, and zero has no logarithm. */
const SHORTEST_SECONDS = 0.001;
const NO_SPREAD = 1e-18;
/** The error of a time that is only an upper bound. Finite, since a median interpolates. */
const UNBOUNDED = Number.MAX_SAFE_INTEGER;

function logs(spans: readonly Span[], bound: keyof Span): number[] {
  return spans.map((span) => Math.log(Math.max(SHORTEST_SECONDS, span[bound])));
}

function shift(baseline: readonly Span[], from: keyof Span, candidate: readonly Span[], to: keyof Span) {
  return mean(logs(candidate, to)) - mean(logs(baseline, from));
}

/**
 * Two sides that were polled alike are read late alike, which makes neither look slower. What is left is the error
 * that can: a tool's polling against exact times, or a gap in the watch on one side.
 */
function unshared(...sides: (readonly Span[])[]): Span[][] {
  const usual = (width: (span: Span) => number) => Math.min(...sides.map((side) => median(side.map(width))));
  const below = usual(({ low, best }) => (low > 0 ? best - low : UNBOUNDED));
  const above = usual(({ best, high }) => high - best);
  return sides.map((side) =>
    side.map(({ low, best, high }) => ({
      low: Math.min(best, low + below),
      best,
      high: Math.max(best, high - above),
    })),
  );
}

/** The ratio of the geometric means, by Welch's t interval on the logarithms. */
export function ratioOf(baseline: readonly Span[], candidate: readonly Span[]): Ratio | null {
  if (baseline.length === 0 || candidate.length === 0) return null;
  const best = shift(baseline, 'best', candidate, 'best');
  const ratio = Math.exp(best);
  if (baseline.length < 2 || candidate.length < 2) return { ratio, intervals: null };

  const [after, before] = [logs(candidate, 'best'), logs(baseline, 'best')];
  const variance = sampleVariance(after) + sampleVariance(before);
  const upper =
    variance > NO_SPREAD ? ttest2(after, before, { alpha: 0.05, variance: 'unequal' }).ci[1] : best;
  const margin = (upper ?? best) - best;
  const widened = ([from = [], to = []]: (readonly Span[])[]): Interval => [
    Math.exp(shift(from, 'high', to, 'low') - margin),
    Math.exp(shift(from, 'low', to, 'high') + margin),
  ];
  return {
    ratio,
    intervals: {
      sampling: [Math.exp(best - margin), Math.exp(best + margin)],
      stated: widened(unshared(baseline, candidate)),
      worst: widened([baseline, candidate]),
      variance,
    },
  };
}
