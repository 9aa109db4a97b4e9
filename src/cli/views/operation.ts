import type { OperationView } from '../../core/operation/view';
import type { OperationRecord, Outcome } from '../../core/measure/record';
import { gravityOf, verdictOf } from '../../present/verdict';
import type { Progress } from '../terminal/progress';
import { table } from '../terminal/table';
import { bold, dim, paragraph, toned, type Line, type Tone } from '../terminal/text';
import { capitalized, CLOCKS, formatDuration, plural, shortName } from '../../present/format';
import { titleOf } from '../../present/title';
import { checksOf, stragglerOf } from '../../present/delays';
import { CLOCK_LABELS, clockText, nodeProgress } from '../../present/clocks';
import { behindNotice, remainingText } from '../../present/remaining';
import { progressText } from '../../present/statuses';
import { drawClocks } from './clocks';

export const OUTCOME_TONES: Record<Outcome, Tone> = {
  running: 'plain',
  succeeded: 'good',
  failed: 'bad',
  cancelled: 'warn',
  interrupted: 'warn',
};

export const SANDBOX_BADGE = toned('badge', '[sandbox]');

const LIVE_STEPS = 5;
const LIVE_WARNINGS = 2;
/** A log gets each Ready count of a pool up to this size. */
const SMALL_POOL = 20;

function heading(record: OperationRecord, width: number): Line[] {
  const place = record.pool === null ? '' : ` in ${shortName(record.cluster)}`;
  return paragraph([bold(titleOf(record)), place, ...(record.sandbox ? [' ', SANDBOX_BADGE] : [])], width);
}

function drawSteps({ steps = [], plannedSteps = [], outcome }: OperationRecord, width: number): Line[] {
  if (steps.length === 0) return [];
  const rows = steps.map((step, index) => ({ step, number: index + 1 }));
  const lines = table(
    [
      { title: 'Step', cell: ({ number }) => `${number}/${plannedSteps.length}` },
      { title: 'Count', cell: ({ step }) => `${step.from ?? '?'} → ${step.to ?? '?'}` },
      { title: 'Control plane', cell: ({ step }) => clockText(step.controlPlane), align: 'right' },
      { title: 'Nodes', cell: ({ step }) => clockText(step.nodes), align: 'right' },
      {
        title: 'Outcome',
        cell: ({ step }) => toned(OUTCOME_TONES[step.outcome], step.outcome),
        optional: true,
      },
    ],
    outcome === 'running' ? rows.slice(-LIVE_STEPS) : rows,
    width,
  );
  return [...lines, ''];
}

function drawErrors(record: OperationRecord, width: number): Line[] {
  return CLOCKS.flatMap((name) => {
    const { error } = record[name];
    if (!error) return [];
    const gravity = gravityOf(record[name]);
    if (gravity === 'remark') return paragraph(dim(error.message), width);
    return paragraph(
      [toned(gravity === 'doubt' ? 'warn' : 'bad', `${error.code}:`), ` ${error.message}`],
      width,
    );
  });
}

function drawChecks(record: OperationRecord, width: number): Line[] {
  const lines = checksOf(record).flatMap((check) => paragraph(check, width, '  - '));
  return lines.length > 0 ? [toned('warn', 'What to check:'), ...lines] : [];
}

function asides(view: OperationView): string[] {
  const { record } = view;
  const { outcome, waitedSeconds, kind, lowestReady } = record;
  return [
    outcome === 'running' && progressText(record),
    // The node clock's error and the notice name the same nodes.
    record.nodes.state !== 'timed-out' && behindNotice(view) === null && stragglerOf(record),
    kind === 'upgrade' &&
      lowestReady !== null &&
      `At its lowest, the pool had ${plural(lowestReady, 'Ready node')}.`,
    waitedSeconds > 0 &&
      `${formatDuration(waitedSeconds)} went to busy or throttled attempts, on neither clock.`,
  ].filter((aside) => typeof aside === 'string');
}

function drawOutlook(view: OperationView, width: number): Line[] {
  if (!view.outlook) return [];
  const notice = behindNotice(view);
  const left = `${capitalized(remainingText(view.outlook))}.`;
  return paragraph(notice === null ? left : [left, ' ', toned('warn', notice)], width);
}

/** The two clocks, the verdict, and what explains it. While it runs it is kept short enough to redraw. */
export function drawOperation(view: OperationView, width: number): Line[] {
  const { record } = view;
  const running = record.outcome === 'running';
  const tone = record.outcome === 'succeeded' ? 'bold' : OUTCOME_TONES[record.outcome];
  const warnings = running
    ? record.warnings.slice(-LIVE_WARNINGS).map((warning) => warning.replace(/\n[^]*/, ''))
    : record.warnings;
  return [
    ...heading(record, width),
    '',
    ...drawClocks(view, width),
    '',
    ...drawSteps(record, width),
    ...paragraph(toned(tone, verdictOf(record)), width),
    ...drawOutlook(view, width),
    ...drawErrors(record, width),
    ...asides(view).flatMap((aside) => paragraph(dim(aside), width)),
    ...drawChecks(record, width),
    ...warnings.flatMap((warning) => paragraph(warning, width, toned('warn', 'Warning: '))),
  ];
}

/** An operation as it runs. `known` are warnings that the confirmation has already shown. */
export function progressOf(view: OperationView, known: string[] = []): Progress {
  const { record, elapsed } = view;
  const { steps, plannedSteps = [] } = record;
  const current = steps?.at(-1) ?? record;
  const facts: Progress['facts'] = {
    step: steps?.length ? `Step ${steps.length} of ${plannedSteps.length}: ${titleOf(current)}` : null,
  };
  for (const name of CLOCKS) {
    facts[name] =
      current[name].state === 'running' ? null : `${CLOCK_LABELS[name]}: ${clockText(current[name])}`;
  }
  facts.ready = current.phase === 'timing' ? nodeProgress(current, '/') : null;
  facts.verdict = record.outcome === 'running' ? verdictOf(record) : null;
  facts.progress = progressText(record);
  facts.straggler = current.nodes.state === 'running' ? stragglerOf(record) : null;
  facts.remaining = view.outlook ? capitalized(remainingText(view.outlook)) : null;
  facts.behind = behindNotice(view);
  for (const check of checksOf(record)) facts[check] = `Check: ${check}`;
  for (const warning of record.warnings) if (!known.includes(warning)) facts[warning] = `Warning: ${warning}`;
  return {
    drawing: (width) => ['', ...drawOperation(view, width)],
    facts,
    once: ['behind'],
    rests: {
      straggler: 30,
      remaining: 60,
      ready: Math.max(record.from ?? 0, record.to ?? 0) > SMALL_POOL ? 5 : 0,
    },
    stamp: `${(elapsed === null ? '' : formatDuration(elapsed)).padStart(11)}  `,
  };
}
