import { mean, quantileSorted, sampleStandardDeviation } from 'simple-statistics';
import { toMilliseconds } from '../measure/reading';

/** Seconds. Quantiles are interpolated linearly. */
export interface Distribution {
  n: number;
  min: number;
  median: number;
  mean: number;
  p90: number;
  p99: number;
  max: number;
  /** The sample standard deviation; one sample has none. */
  deviation: number | null;
  /** Beyond 1.5 interquartile ranges, from four values up. They are flagged here and counted in all the rest. */
  outliers: number[];
  /** Every value, in ascending order. */
  values: number[];
}

const FEWEST_FOR_OUTLIERS = 4;

/** A percentile says something only of a sample large enough to have a value beyond it. */
export function carries(n: number, percentile: 90 | 99): boolean {
  return n * (100 - percentile) >= 100;
}

export function distributionOf(unsorted: readonly number[]): Distribution | null {
  if (unsorted.length === 0) return null;
  const values = unsorted.toSorted((a, b) => a - b);
  const at = (share: number) => quantileSorted(values, share);
  const reach = 1.5 * (at(0.75) - at(0.25));
  const [lowest, highest] = [at(0.25) - reach, at(0.75) + reach];
  return {
    n: values.length,
    min: at(0),
    median: toMilliseconds(at(0.5)),
    mean: toMilliseconds(mean(values)),
    p90: toMilliseconds(at(0.9)),
    p99: toMilliseconds(at(0.99)),
    max: at(1),
    deviation: values.length > 1 ? toMilliseconds(sampleStandardDeviation(values)) : null,
    outliers: values.length < FEWEST_FOR_OUTLIERS ? [] : values.filter((v) => v < lowest || v > highest),
    values,
  };
}
