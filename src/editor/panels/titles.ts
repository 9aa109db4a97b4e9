import type { ComparisonReport } from '../../core/analysis/comparison';

/** "after.json against before.json": files lose their folders, unless those are all that tells them apart. */
export function comparisonTitle({ baseline, candidate }: ComparisonReport): string {
  const short = (label: string) => label.replace(/^.*[\\/]/, '');
  return short(baseline) === short(candidate)
    ? `${candidate} against ${baseline}`
    : `${short(candidate)} against ${short(baseline)}`;
}
