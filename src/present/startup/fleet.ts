import type { ChangeVerdict, PoolPeriod } from '../../core/observe/look-back/fleet';
import { shortName } from '../format';
import { wholeTime } from './sentences';

interface RankedPool extends PoolPeriod {
  of: { cluster: string };
  verdict: ChangeVerdict;
}

/** Seconds gained or lost, where the samples bear that out; else zero. */
export function clearChange({ verdict, change }: RankedPool): number {
  return change && (verdict === 'slower' || verdict === 'faster') ? change.after - change.before : 0;
}

export function anyCompared(rows: readonly RankedPool[]): boolean {
  return rows.some(({ verdict }) => verdict !== 'too-few');
}

export function changeWords(row: RankedPool): string {
  if (row.verdict === 'too-few') return 'Too few starts';
  if (row.verdict === 'unclear') return 'No clear change';
  return `${wholeTime(Math.abs(clearChange(row)))} ${row.verdict}`;
}

/** `rows` come slowest first, and `period` is as in "7 days". */
export function fleetHeadline(rows: readonly RankedPool[], period: string): string {
  const named = ({ pool, of }: RankedPool) => `${pool} in ${shortName(of.cluster)}`;
  const [slowest] = rows;
  if (slowest?.seconds == null) return `No start was timed in the last ${period}; try a longer period.`;
  const lead = `Nodes take longest to start for ${named(slowest)}: typically ${wholeTime(slowest.seconds)}.`;
  const slower = rows
    .filter(({ verdict }) => verdict === 'slower')
    .sort((a, b) => clearChange(b) - clearChange(a));
  const [worst] = slower;
  if (worst) {
    const which =
      slower.length === 1
        ? `One pool is slower than in the ${period} before:`
        : `${slower.length} pools are slower than in the ${period} before, most of all`;
    return `${lead} ${which} ${named(worst)}, by ${wholeTime(clearChange(worst))}.`;
  }
  if (!anyCompared(rows)) return `${lead} There are too few starts to tell a change.`;
  return `${lead} No pool is clearly slower than in the ${period} before.`;
}
