import type { RunStatus } from '../../core/scenario/run-view';
import type { OperationRecord } from '../../core/measure/record';
import { dotted } from '../tooltip';
import { latestTimeText, readyCount } from '../../present/clocks';
import { shortName } from '../../present/format';
import { goalWord } from '../../present/title';
import { BOTTLENECKS, gravityOf } from '../../present/verdict';

export const STATUS_ICONS: Record<RunStatus, [icon: string, colour?: string]> = {
  running: ['sync~spin', 'charts.blue'],
  stopping: ['sync~spin', 'charts.blue'],
  interrupted: ['debug-pause', 'list.warningForeground'],
  succeeded: ['pass', 'testing.iconPassed'],
  failed: ['error', 'list.errorForeground'],
  cancelled: ['circle-slash'],
};

/** What went wrong, which the verdict leaves out. */
export function causesOf({ controlPlane, nodes }: OperationRecord): string[] {
  return [controlPlane, nodes].flatMap((clock) => {
    const { error } = clock;
    if (!error) return [];
    return gravityOf(clock) === 'remark' ? error.message : `${error.message} (${error.code})`;
  });
}

export function progressOf(record: OperationRecord): string {
  const { phase, cloud, steps, plannedSteps } = record;
  if (phase === 'waiting') return `waiting for ${cloud} to accept it`;
  if (phase !== 'timing') return phase;
  const { controlPlane } = steps?.at(-1) ?? record;
  return dotted(
    plannedSteps && `step ${steps?.length ?? 0} of ${plannedSteps.length}`,
    goalWord(record) === 'Ready' && readyCount(steps?.at(-1) ?? record, '/'),
    controlPlane.state !== 'not-applicable' &&
      `${cloud} ${controlPlane.state === 'running' ? 'working' : controlPlane.state.replace('-', ' ')}`,
  );
}

export function dateText(iso: string): string {
  return new Date(iso).toLocaleString(undefined, {
    month: 'short',
    day: 'numeric',
    hour: 'numeric',
    minute: '2-digit',
  });
}

/** What a row says beside its title. */
export function summaryOf(record: OperationRecord): string {
  const { outcome, controlPlane, nodes } = record;
  const standing =
    outcome === 'running'
      ? progressOf(record)
      : outcome === 'succeeded'
        ? dotted(latestTimeText([controlPlane, nodes]), BOTTLENECKS[record.bottleneck])
        : outcome;
  return dotted(
    record.sandbox && 'sandbox',
    standing,
    shortName(record.cluster),
    outcome !== 'running' && dateText(record.startedAt),
  );
}
