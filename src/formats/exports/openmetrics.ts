import { CLOCKS, secondsOn } from '../../core/analysis/groups';
import type { OperationRecord } from '../../core/measure/record';
import type { Results } from '../../present/results';
import { startPhases } from '../../core/analysis/phases';

type Labels = Record<string, string | number | boolean | null | undefined>;
type Sample = [Labels, number | null];

const CLOCK_NAMES = { controlPlane: 'control_plane', nodes: 'nodes' };

function labelsOf({ id, kind, cluster, pool, sandbox, run, region, size }: OperationRecord): Labels {
  const place = { run: run?.id, variant: run?.variant, repetition: run?.repetition, step: run?.step };
  return { id, kind, cluster, pool, sandbox, region, size, ...place };
}

function gauge(name: string, help: string, samples: Sample[]): string[] {
  const lines = samples.flatMap(([labels, value]) => {
    const pairs = Object.entries(labels).flatMap(([key, text]) =>
      text == null ? [] : `${key}="${String(text).replace(/["\\]/g, '\\$&')}"`,
    );
    return value === null ? [] : `${name}{${pairs.join(',')}} ${value}`;
  });
  const unit = name.endsWith('_seconds') ? [`# UNIT ${name} seconds`] : [];
  return lines.length === 0 ? [] : [`# TYPE ${name} gauge`, ...unit, `# HELP ${name} ${help}`, ...lines];
}

/** Gauges with no time stamps, which is what a textfile collector and a push gateway take. */
export function toOpenMetrics({ id, operations, run }: Results): string {
  const queued = new Map(run?.rows.map((row) => [row.id, row.queuedSeconds]));
  const each = (pick: (record: OperationRecord) => number | null) =>
    operations.map((record): Sample => [labelsOf(record), pick(record)]);
  const eachClock = (bound: 'seconds' | 'low' | 'high') =>
    operations.flatMap((record) =>
      CLOCKS.map((clock): Sample => [
        { ...labelsOf(record), clock: CLOCK_NAMES[clock] },
        record[clock].state !== 'done'
          ? null
          : bound === 'seconds'
            ? secondsOn(record, clock)
            : record[clock][bound],
      ]),
    );
  const phases = operations.flatMap((record) => startPhases([record]).map((phase) => ({ record, ...phase })));
  const eachPhase = (figure: 'median' | 'max') =>
    phases.map(({ record, from, to, [figure]: seconds }): Sample => [
      { ...labelsOf(record), from, to },
      seconds,
    ]);
  const prefix = 'poolwatch_operation';
  return [
    ...gauge(
      `${prefix}_duration_seconds`,
      'From the accepted request until the clock stopped.',
      eachClock('seconds'),
    ),
    ...gauge(`${prefix}_duration_low_seconds`, 'The least that the duration can be.', eachClock('low')),
    ...gauge(`${prefix}_duration_high_seconds`, 'The most that the duration can be.', eachClock('high')),
    ...gauge(
      `${prefix}_phase_median_seconds`,
      'Between two milestones, for the median new node.',
      eachPhase('median'),
    ),
    ...gauge(
      `${prefix}_phase_max_seconds`,
      'Between two milestones, for the slowest new node.',
      eachPhase('max'),
    ),
    ...gauge(
      `${prefix}_accepted_seconds`,
      'Until the cloud answered the request.',
      each((r) => r.acceptedSeconds),
    ),
    ...gauge(
      `${prefix}_queued_seconds`,
      'Before the first attempt.',
      each((r) => queued.get(r.id) ?? r.queuedSeconds),
    ),
    ...gauge(
      `${prefix}_waited_seconds`,
      'Lost to busy and throttled attempts.',
      each((r) => r.waitedSeconds),
    ),
    ...gauge(
      `${prefix}_throttled_seconds`,
      'Lost to throttled attempts.',
      each((r) => r.throttledSeconds),
    ),
    ...gauge(
      `${prefix}_start_time_seconds`,
      'Zero, since the epoch.',
      each((r) => Date.parse(r.startedAt) / 1000),
    ),
    ...gauge(
      `${prefix}_succeeded`,
      '1 if it succeeded, and else 0.',
      each((r) => Number(r.outcome === 'succeeded')),
    ),
    ...gauge('poolwatch_run_leftover_pools', 'Pools that the run did not delete.', [
      [{ run: id, sandbox: run?.sandbox }, run?.leftovers.length ?? null],
    ]),
    '# EOF\n',
  ].join('\n');
}
