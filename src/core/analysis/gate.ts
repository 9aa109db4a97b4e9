import { invalid } from '../errors';
import type { Verdict } from './comparison';

/** Reads `10%`, `10` or `0.1` as 0.1. */
export function parseThreshold(input: string): number {
  const [, digits, percent] = /^(\d+(?:\.\d+)?|\.\d+)\s*(%?)$/.exec(input.trim()) ?? [];
  const value = Number(digits);
  if (digits === undefined || !Number.isFinite(value)) {
    throw invalid(`The threshold "${input.slice(0, 40)}" is not a percentage. Write it like 10%.`);
  }
  return percent === '' && value < 1 ? value : value / 100;
}

/** A failure outranks a regression, whose figures it makes partial; a regression outranks doubt. */
export function gateExitCode(result: {
  failed?: boolean;
  overBudget?: boolean;
  verdict?: Verdict;
}): 0 | 1 | 3 | 4 {
  if (result.failed) return 1;
  if (result.overBudget || result.verdict === 'slower') return 3;
  return result.verdict === 'inconclusive' ? 4 : 0;
}
