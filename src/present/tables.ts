import { carries, type Distribution } from '../core/analysis/distribution';
import { CLOCKS, groupName, stepOf, type ClockName } from '../core/analysis/groups';
import { isRough } from '../core/analysis/precision';
import type { GroupSummary } from '../core/analysis/summary';
import { listOf } from '../core/text';
import type { ClockReading, OperationRecord } from '../core/measure/record';
import { CLOCK_LABELS, timeText } from './clocks';
import { errorOf } from './results';
import { titleOf } from './title';

/** The tables that the ticket, the report, the panels and the terminal share. A null cell has no value. */
export interface Table {
  /** A title that begins with ">" heads a column of figures. */
  columns: string[];
  rows: (string | number | null)[][];
  /** The titles of the columns that a narrow terminal may leave out. */
  optional?: string[];
}

const tenths = (seconds: number | null | undefined) => seconds?.toFixed(1) ?? null;
const hundredths = (seconds: number | null | undefined) => seconds?.toFixed(2) ?? null;

/** A cell under a heading in seconds. */
function secondsCell(reading: ClockReading): string | null {
  return isRough(reading) ? timeText(reading) : hundredths(reading.seconds);
}

export function environmentTable(records: OperationRecord[]): Table {
  const rows = records.map((r) => [
    r.run?.variant ?? null,
    r.cluster,
    r.region,
    r.size,
    r.kubernetesVersion,
    r.nodeImage,
  ]);
  const known = rows.filter((row) => row[3] !== null);
  return {
    columns: ['Variant', 'Cluster', 'Region', 'Size', 'Kubernetes version', 'Node image'],
    rows: [...new Map((known.length > 0 ? known : rows).map((row) => [row.join(), row])).values()],
  };
}

/** Each step of a progressive scale has its own ids, and so its own row. */
export function operationsTable(records: OperationRecord[]): Table {
  const rowOf = (record: OperationRecord) => [
    record.run && !record.parent ? groupName(stepOf(record), record.run.variant) : titleOf(record),
    record.pool,
    record.startedAt,
    record.outcome,
    secondsCell(record.controlPlane),
    secondsCell(record.nodes),
    record.operationId,
    record.correlationId,
  ];
  return {
    columns: [
      'Step',
      'Pool',
      'Started (UTC)',
      'Outcome',
      '>Control plane (s)',
      '>Nodes (s)',
      'Operation id',
      'Correlation id',
    ],
    rows: records.flatMap((record) => (record.steps?.length ? record.steps : [record])).map(rowOf),
  };
}

export function failuresTable(records: OperationRecord[]): Table {
  return {
    columns: ['Operation', 'Started (UTC)', 'Error'],
    rows: records
      .filter(({ outcome }) => outcome === 'failed')
      .map((r) => [titleOf(r), r.startedAt, errorOf(r)]),
  };
}

const WAIT_LABELS = {
  queued: 'Queued',
  busy: 'Cloud busy',
  throttled: 'Throttled',
  accepted: 'Time to accept',
};

/** With `waits`, what came before the clocks has rows too. */
export function distributionsTable(summaries: GroupSummary[], { waits = false } = {}): Table {
  const measures = Object.entries({ ...CLOCK_LABELS, ...(waits ? WAIT_LABELS : {}) }) as [
    ClockName | keyof typeof WAIT_LABELS,
    string,
  ][];
  const figures = ({ n, min, median, mean, p90, p99, max, deviation, outliers }: Distribution) => {
    const spread = (seconds: number) => (n > 1 ? seconds : null);
    const tail = [carries(n, 90) ? p90 : null, carries(n, 99) ? p99 : null];
    const times = [spread(min), median, spread(mean), ...tail, spread(max), deviation];
    return [n, ...times.map(waits ? hundredths : tenths), outliers.length || null];
  };
  return {
    columns: [
      'Step',
      'Clock (s)',
      '>n',
      '>Min',
      '>Median',
      '>Mean',
      '>p90',
      '>p99',
      '>Max',
      '>Dev',
      '>Outliers',
    ],
    rows: summaries.flatMap((summary) =>
      measures.flatMap(([measure, label]) => {
        const times = summary[measure];
        const never = measure in WAIT_LABELS && times?.max === 0;
        return times && !never ? [[summary.group, label, ...figures(times)]] : [];
      }),
    ),
    optional: ['Mean', 'p99', 'Dev', 'Outliers'],
  };
}

/** Each wait as its median and its longest, in seconds. */
export function waitsTable(summaries: GroupSummary[]): Table {
  const range = (times: Distribution | null, digits = 1) =>
    times && times.max > 0 ? `${times.median.toFixed(digits)} / ${times.max.toFixed(digits)}` : null;
  return {
    columns: ['Step', '>Succeeded', '>Queued', '>Busy', '>Throttled', '>Accepted'],
    rows: summaries.map(({ group, succeeded, failed, successRate, queued, busy, throttled, accepted }) => [
      group,
      successRate === null ? null : `${succeeded}/${succeeded + failed} (${Math.floor(successRate * 100)}%)`,
      range(queued),
      range(busy),
      range(throttled),
      range(accepted, 2),
    ]),
  };
}

export const WAITS_NOTE =
  'Seconds, as median / longest. Neither clock counts the time queued, busy or throttled.';

/** Leaves out the columns in which no row has a value, and says which hold figures. */
export function filledColumns({
  columns,
  rows,
}: Table): { title: string; figures: boolean; index: number }[] {
  return columns
    .map((title, index) => ({ title: title.replace(/^>/, ''), figures: title.startsWith('>'), index }))
    .filter(({ index }) => rows.some((row) => row[index] !== null));
}

export const SANDBOX_NOTE = "These times are from Poolwatch's sandbox, not from a real cloud.";
const METHOD_NOTE =
  "One clock stops when the cloud's control plane finished, the other when Kubernetes had the nodes that were asked for.";

/** Who measured the times, and how. */
export function methodNote(records: readonly OperationRecord[]): string {
  const imported = records.filter(({ origin }) => origin === 'imported');
  const start = records.every(({ origin }) => origin === 'poolwatch')
    ? 'when the accepted request was sent'
    : 'at the earliest known moment of the change';
  if (imported.length === 0) return `Measured by Poolwatch. Both clocks start ${start}. ${METHOD_NOTE}`;
  const tools = [...new Set(imported.flatMap(({ importedFrom }) => importedFrom ?? []))];
  const polled = imported.some((record) => CLOCKS.some((clock) => record[clock].source === 'imported'));
  return [
    `${imported.length < records.length ? 'Partly imported' : 'Imported'} from ${tools.length > 0 ? `the results of ${listOf(tools)}` : 'a file'}.`,
    ...(polled
      ? ['A tool that polls reports each end late, by up to its interval; the bounds allow for that.']
      : []),
  ].join(' ');
}
