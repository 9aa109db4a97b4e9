import ttest2 from '@stdlib/stats-ttest2';
import { mean, variance } from 'simple-statistics';
import type { Span } from '../time/elapsed';

export interface Ratio {
  ratio: number;
  /** The 95% interval from the samples' spread alone; null with fewer than two a side. */
  sampling: [number, number] | null;
  /** That interval, widened by as much as the measurements' own bounds could move it. */
  interval: [number, number] | null;
}

/** Times are kept to the millisecond, and zero has no logarithm. */
const SHORTEST_SECONDS = 0.001;
const NO_SPREAD = 1e-18;

function logs(spans: readonly Span[], bound: keyof Span): number[] {
  return spans.map((span) => Math.log(Math.max(SHORTEST_SECONDS, span[bound])));
}

/**
 * The ratio of the geometric means, by Welch's t interval on the logarithms. An error of measurement need not
 * average out (polling every 30 s reads both 61 s and 89 s as 90 s, every time), so it counts at its worst.
 */
export function ratioOf(baseline: readonly Span[], candidate: readonly Span[]): Ratio | null {
  if (baseline.length === 0 || candidate.length === 0) return null;
  const shift = (ofCandidate: keyof Span, ofBaseline: keyof Span) =>
    mean(logs(candidate, ofCandidate)) - mean(logs(baseline, ofBaseline));
  const best = shift('best', 'best');
  const ratio = Math.exp(best);
  if (baseline.length < 2 || candidate.length < 2) return { ratio, sampling: null, interval: null };

  const [after, before] = [logs(candidate, 'best'), logs(baseline, 'best')];
  const spread = variance(after) + variance(before) > NO_SPREAD;
  const upper = spread ? ttest2(after, before, { alpha: 0.05, variance: 'unequal' }).ci[1] : best;
  const margin = (upper ?? best) - best;
  return {
    ratio,
    sampling: [Math.exp(best - margin), Math.exp(best + margin)],
    interval: [Math.exp(shift('low', 'high') - margin), Math.exp(shift('high', 'low') + margin)],
  };
}
