import type { ComparisonReport } from '../core/analysis/comparison';
import { knownSeconds } from '../core/analysis/precision';
import { toMilliseconds } from '../core/measure/reading';
import type { OperationRecord } from '../core/measure/record';
import type { RunView } from '../core/scenario/run-view';
import { isoTime } from '../core/time/clock';
import { titleOf } from './title';

/** What an export is made from: one operation, or a run. */
export interface Results {
  id: string;
  operations: OperationRecord[];
  /** Absent for one operation, and for a run that was imported. */
  run?: RunView;
  /** Against a baseline, and among the run's variants. */
  baseline?: ComparisonReport;
  variants?: ComparisonReport[];
}

export function onlyOperation({ id, operations: [first] }: Results): OperationRecord | undefined {
  return first?.id === id ? first : undefined;
}

export function titleOfResults(results: Results): string {
  const only = onlyOperation(results);
  return only ? titleOf(only) : `Run of ${results.run?.name ?? results.id}`;
}

export function reportsOf({ baseline, variants = [] }: Results): ComparisonReport[] {
  return baseline ? [baseline, ...variants] : variants;
}

/** Until the later clock stopped. One that timed out or ended unseen ran for at least its `low`. */
export function lastedSeconds({ controlPlane, nodes, steps = [] }: OperationRecord): number {
  const own = [controlPlane, nodes].map((clock) => knownSeconds(clock) ?? 0);
  const untimed = [controlPlane, nodes].some(
    ({ state, seconds }) => seconds === null && state !== 'not-applicable',
  );
  const ofSteps = untimed ? steps.reduce((sum, step) => sum + lastedSeconds(step), 0) : 0;
  return toMilliseconds(Math.max(...own, ofSteps));
}

/** A progressive scale's clocks leave out its pauses, so its end is that of its last step. */
export function endedAt(record: OperationRecord): string {
  const last = record.steps?.at(-1) ?? record;
  return isoTime(Date.parse(last.startedAt) / 1000 + lastedSeconds(last));
}

export function errorOf({ controlPlane, nodes }: OperationRecord): string | null {
  const error = controlPlane.error ?? nodes.error;
  return error ? `${error.code}: ${error.message}` : null;
}
