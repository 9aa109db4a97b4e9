import { CLOCKS, groupName, isMeasured, totalSeconds, variantsOf } from '../analysis/groups';
import { isRough, knownSeconds } from '../analysis/precision';
import { summarize } from '../analysis/summary';
import type { OperationView } from '../operation/view';
import { isoTime, type Instant } from '../time/clock';
import { secondsBetween } from '../time/elapsed';
import { toMilliseconds } from '../measure/reading';
import type { OperationRecord } from '../measure/record';
import { formatRange } from '../time/duration';
import { withoutIdleTime } from './idle';
import type { RunState } from './run-log';
import { plannedOperations } from './run-plan';
import type { BudgetResult, RunListing, RunRow, RunView } from './run-view';

export interface FollowedRun {
  state: RunState;
  live: boolean;
  mine: boolean;
  /** This engine reaches the clouds that it ran on. */
  reachable: boolean;
}

export function listingOf({ state, live, mine, reachable }: FollowedRun): RunListing {
  const { id, name, sandbox, courses, at } = state.header;
  const going = state.stopping ? 'stopping' : 'running';
  return {
    id,
    name,
    sandbox: sandbox !== null,
    clusters: [...new Set(courses.map(({ cluster }) => cluster))],
    variants: courses.flatMap(({ variant }) => variant ?? []),
    startedAt: isoTime(at.wall),
    status: state.end?.outcome ?? (live ? going : 'interrupted'),
    mine,
    ...(state.header.keepsPools ? { keepsPools: true as const } : {}),
    resumable: !live && !state.end && reachable,
    // A sandbox's pools cost nothing and go with it, and only its own engine could delete them.
    leftovers: (live && !state.end) || (sandbox !== null && !reachable) ? [] : [...state.held.values()],
  };
}

/** An operation is over its budget only when even the low bound of a clock is. */
function budgetsOf({ header }: RunState, records: OperationRecord[]): BudgetResult[] {
  return header.courses.flatMap(({ variant, steps }) =>
    steps.flat().flatMap(({ label, budgetSeconds }) => {
      if (budgetSeconds === undefined) return [];
      const members = records.filter(({ run }) => run?.variant === variant && run.step === label);
      const over = members.filter((record) =>
        CLOCKS.some((clock) => (record[clock].low ?? 0) > budgetSeconds),
      );
      const totals = members.flatMap((record) => totalSeconds(record) ?? []);
      const slowestSeconds = totals.length > 0 ? Math.max(...totals) : null;
      return [
        { group: groupName(label, variant), budgetSeconds, over: over.map(({ id }) => id), slowestSeconds },
      ];
    }),
  );
}

function rowOf(
  { record, showing }: OperationView,
  timing: { queuedAt: number; slot: number; start: number },
) {
  const { id, kind, pool, outcome, phase, run, controlPlane, nodes, bottleneck } = record;
  const { waitedSeconds, throttledSeconds, acceptedSeconds } = record;
  const first = record.steps?.[0] ?? record;
  const sent = first.phase === 'timing' || first.acceptedSeconds !== null || first.controlPlane.low !== null;
  const clock = (name: (typeof CLOCKS)[number]) => {
    const { state, low } = record[name];
    const running = state === 'running' && outcome === 'running' && sent;
    const range = isRough(record[name]) ? { range: formatRange(low ?? 0, record[name].high) } : {};
    return { state, seconds: running ? toMilliseconds(showing[name]) : knownSeconds(record[name]), ...range };
  };
  return {
    ...{
      id,
      kind,
      pool,
      step: run?.step ?? kind,
      variant: run?.variant ?? null,
      repetition: run?.repetition ?? 1,
    },
    ...{ outcome, phase, bottleneck, waitedSeconds, throttledSeconds, acceptedSeconds },
    queuedAt: toMilliseconds(Math.max(0, timing.queuedAt)),
    startAt: sent ? toMilliseconds(Math.max(0, Date.parse(record.startedAt) / 1000 - timing.start)) : null,
    queuedSeconds: toMilliseconds(timing.slot + record.queuedSeconds),
    controlPlane: clock('controlPlane'),
    nodes: clock('nodes'),
    error: (controlPlane.error ?? nodes.error)?.message ?? null,
  };
}

function progressOf(records: OperationRecord[], planned: number): RunView['progress'] {
  const count = (wanted: OperationRecord['outcome']) =>
    records.filter((record) => isMeasured(record) && record.outcome === wanted).length;
  return { planned, running: count('running'), succeeded: count('succeeded'), failed: count('failed') };
}

function stopOf({ startAt, controlPlane, nodes }: RunRow): number {
  return (startAt ?? 0) + Math.max(controlPlane.seconds ?? 0, nodes.seconds ?? 0);
}

function lastStop(rows: RunRow[], least: number): number {
  return toMilliseconds(rows.reduce((last, row) => Math.max(last, stopOf(row)), least));
}

/** An imported run has its operations, oldest first, and no log: nothing is known of its plan, queue or pools. */
export function importedRunView(id: string, views: OperationView[]): RunView {
  const records = views.map(({ record }) => record);
  const startOf = ({ startedAt }: OperationRecord) => Date.parse(startedAt) / 1000;
  const start = records.reduce((first, record) => Math.min(first, startOf(record)), Infinity);
  const rows = views.map((view) => {
    const queuedAt = startOf(view.record) - start;
    return {
      ...rowOf(view, { queuedAt, slot: 0, start }),
      startAt: toMilliseconds(queuedAt),
      overBudget: false,
    };
  });
  const progress = progressOf(records, records.filter(isMeasured).length);
  return {
    ...{ id, name: `Imported run ${id}`, imported: true, mine: false, resumable: false, leftovers: [] },
    sandbox: records.some(({ sandbox }) => sandbox),
    clusters: [...new Set(records.map(({ cluster }) => cluster))],
    variants: variantsOf(records),
    startedAt: isoTime(start),
    status:
      progress.failed > 0 ? 'failed' : progress.succeeded < progress.planned ? 'cancelled' : 'succeeded',
    elapsed: lastStop(rows, 0),
    ...{ progress, rows, summaries: summarize(records), budgets: [], warnings: [] },
  };
}

export function runViewOf(followed: FollowedRun, views: OperationView[], now: Instant): RunView {
  const { state, live } = followed;
  const { header } = state;
  const records = views.map(({ record }) => record);
  const budgets = budgetsOf(state, records);
  const over = new Set(budgets.flatMap((budget) => budget.over));
  const notes = new Map([...state.jobs.values()].map((note) => [note.id, note]));
  const placed = views.map((view): RunRow => {
    const { at = header.at, slotSeconds: slot = 0 } = notes.get(view.record.id) ?? {};
    const queuedAt = secondsBetween(header.at, at) - slot;
    return {
      ...rowOf(view, { queuedAt, slot, start: header.at.wall }),
      overBudget: over.has(view.record.id),
    };
  });
  const since = (at: Instant) => secondsBetween(header.at, at);
  const worked = withoutIdleTime(
    state.breaks.map(([from, to]) => [since(from), since(to)]),
    placed.flatMap((row) => (row.startAt === null ? [] : [[row.queuedAt, stopOf(row)]])),
  );
  const rows = placed.map((row) => ({
    ...row,
    queuedAt: toMilliseconds(worked(row.queuedAt)),
    startAt: row.startAt === null ? null : toMilliseconds(worked(row.startAt)),
  }));
  const queued = new Map(rows.map(({ id, queuedSeconds }) => [id, queuedSeconds]));
  return {
    ...listingOf(followed),
    elapsed: lastStop(rows, worked(since(live && !state.end ? now : state.lastAt))),
    progress: progressOf(records, plannedOperations(header)),
    rows,
    summaries: summarize(records, ({ id }) => queued.get(id) ?? 0),
    budgets,
    warnings: [...state.warnings],
  };
}
