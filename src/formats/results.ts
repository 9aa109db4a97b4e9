import type { ComparisonReport } from '../core/analysis/comparison';
import { totalSeconds } from '../core/analysis/groups';
import type { RunView } from '../core/scenarios/run-view';
import { isoTime } from '../core/time/clock';
import type { OperationRecord } from '../core/timing/record';
import { titleOf } from '../core/timing/verdict';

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

/** A progressive scale's clocks leave out its pauses, so its end is that of its last step. */
export function endedAt(record: OperationRecord): string {
  const last = record.steps?.at(-1) ?? record;
  return isoTime(Date.parse(last.startedAt) / 1000 + (totalSeconds(last) ?? 0));
}

export function errorOf({ controlPlane, nodes }: OperationRecord): string | null {
  const error = controlPlane.error ?? nodes.error;
  return error ? `${error.code}: ${error.message}` : null;
}

/** Outside text on one line, without the characters that control a terminal, reorder text or break XML. */
export function oneLine(text: string): string {
  return text.replace(/[\s\u0085]+/g, ' ').replace(/[\p{Cc}\p{Cs}\p{Bidi_Control}\uFFFE\uFFFF]/gu, '');
}

export function jsonLines(values: unknown[]): string {
  return values.map((value) => `${JSON.stringify(value)}\n`).join('');
}

/** What `run --json` prints and the JSON export holds. */
export function resultsJson(results: Results): unknown {
  const { id, operations, run, baseline, variants = [] } = results;
  const { rows: _rows, mine: _mine, ...about }: Partial<RunView> = run ?? {};
  return (
    onlyOperation(results) ?? {
      id,
      ...about,
      ...(baseline ? { comparisons: baseline.comparisons, baseline } : {}),
      ...(variants.length > 0 ? { variantComparisons: variants } : {}),
      operations,
    }
  );
}
