import { originOf } from '../measure/imported';
import type { OperationRecord } from '../measure/record';
import { figureOf, knownSeconds } from './precision';

export const CLOCKS = ['controlPlane', 'nodes'] as const;
export type ClockName = (typeof CLOCKS)[number];

/** The step of the deletes that tidy up after a run. They are shown with it, and are never samples. */
export const CLEAN_UP_STEP = 'clean-up';

/** "create", "scale up", "scale down": the kind, with its direction where that is known. */
export function motionOf({ kind, from, to }: Pick<OperationRecord, 'kind' | 'from' | 'to'>): string {
  if (kind !== 'scale' || from === null || to === null || from === to) return kind;
  return to > from ? 'scale up' : 'scale down';
}

/** What an operation is a sample of. A change that was only noticed has another zero, so it stands apart. */
export function stepOf(record: OperationRecord): string {
  if (record.run) return record.run.step;
  const motion = record.request.action === 'autoscale' ? 'autoscale' : motionOf(record);
  if (record.madeBy === 'autoscaler') return `${motion} by an autoscaler`;
  return originOf(record) === 'noticed' ? `${motion} from its first sign` : motion;
}

export function groupName(step: string, variant: string | null): string {
  return variant === null ? step : `${variant}: ${step}`;
}

export function isMeasured(record: OperationRecord): boolean {
  return record.run?.step !== CLEAN_UP_STEP;
}

export function variantsOf(records: readonly OperationRecord[]): string[] {
  return [...new Set(records.flatMap((record) => record.run?.variant ?? []))];
}

/** A clock's time, if it ran to its end and that is no guess. */
export function secondsOn(record: OperationRecord, clock: ClockName): number | null {
  return record[clock].state === 'done' ? figureOf(record[clock]) : null;
}

/** Until the later of the two clocks is known to have run; null if neither has stopped. */
export function totalSeconds(record: OperationRecord): number | null {
  const stopped = CLOCKS.flatMap((clock) =>
    record[clock].seconds === null ? [] : (knownSeconds(record[clock]) ?? []),
  );
  return stopped.length > 0 ? Math.max(...stopped) : null;
}

/** In the order in which each key first appears. */
export function groupBy<T, Key extends string | number = string>(
  items: readonly T[],
  keyOf: (item: T) => Key,
): Map<Key, [T, ...T[]]> {
  const groups = new Map<Key, [T, ...T[]]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}
