import type { OperationView } from '../../core/operation/view';
import type { ClockReading, ClockState } from '../../core/measure/record';
import { bold, dim, pad, paragraph, toned, type Line, type Span, type Tone } from '../terminal/text';
import { CLOCK_LABELS, nodeProgress, timeText } from '../../present/clocks';
import {
  CLOCKS,
  formatBounds,
  formatDuration,
  isGuess,
  isRough,
  knownSeconds,
  printedSeconds,
} from '../../present/format';
import type { ClockName } from '../../core/analysis/groups';
import { timeAxis, type Axis } from '../../present/axis';

const STATES: Record<ClockState, { mark: string; word: string; tone: Tone }> = {
  running: { mark: '…', word: 'running', tone: 'plain' },
  done: { mark: '✓', word: 'done', tone: 'good' },
  failed: { mark: '✗', word: 'failed', tone: 'bad' },
  'timed-out': { mark: '✗', word: 'timed out', tone: 'bad' },
  cancelled: { mark: '■', word: 'cancelled', tone: 'warn' },
  unavailable: { mark: '?', word: 'unavailable', tone: 'warn' },
  'not-applicable': { mark: '-', word: 'not applicable', tone: 'dim' },
};

const SPINNER = ['⠋', '⠙', '⠹', '⠸', '⠼', '⠴', '⠦', '⠧', '⠇', '⠏'];
const COLUMNS = { label: 13, time: 11, status: 22, tick: 8, shortestBar: 20, longestBar: 60 };

/** Bounds that differ from even by more than this are no margin. */
const LOPSIDED_SECONDS = 0.2;

/** How far the truth may be from the time as printed. A rough time is printed as its bounds already. */
function margin(reading: ClockReading): string {
  const { seconds, low, high } = reading;
  if (seconds === null || low === null || high === null || isRough(reading)) return '';
  const [below, above] = [printedSeconds(seconds) - low, high - printedSeconds(seconds)];
  if (Math.abs(below - above) > LOPSIDED_SECONDS + 1e-6) return ` ${formatBounds(low, high)}`;
  return ` ±${(Math.ceil(Math.max(below, above) * 100 - 1e-6) / 100).toFixed(2)} s`;
}

function statusOf({ record, elapsed }: OperationView, name: ClockName): Span[] {
  const reading = record[name];
  const { mark, word, tone } = STATES[reading.state];
  const ready = name === 'nodes' ? nodeProgress(record, '/') : null;
  if (reading.state === 'done') return [toned(tone, `${mark} `), ready ?? word, dim(margin(reading))];
  if (reading.state !== 'running') return [toned(tone, `${mark} ${word}`), ready ? `, ${ready}` : ''];
  if (record.outcome !== 'running') return [toned('warn', '■ not watched')];
  const step = record.steps?.at(-1)?.[name].state ?? 'running';
  if (step !== 'running') return [toned('dim', `- step ${record.steps?.length ?? 1} ${STATES[step].word}`)];
  const spinner = elapsed === null ? mark : (SPINNER[Math.floor(elapsed * 10) % SPINNER.length] ?? mark);
  return [toned(name, `${spinner} `), ready ?? (elapsed === null ? 'waiting' : word)];
}

/** Null for a clock that has no time to show. One that timed out shows how long it had run. */
function secondsOf({ record, showing, elapsed }: OperationView, name: ClockName): number | null {
  if (record[name].state === 'running') return elapsed === null && showing[name] === 0 ? null : showing[name];
  return knownSeconds(record[name]);
}

function tickLabels(axis: Axis, columns: number): string {
  return axis.ticks.reduce((line, { value, label }) => {
    const short = label.replace(' ', '');
    return line.padEnd(Math.round((axis.at(value) / 100) * columns) - short.length) + short;
  }, '');
}

/** The clock may have stopped anywhere in this stretch, which is drawn dashed. */
function latestOf(reading: ClockReading): number {
  return isGuess(reading) ? (reading.high ?? 0) : 0;
}

function barOf(
  name: ClockName,
  reading: ClockReading,
  seconds: number | null,
  end: number,
  columns: number,
): Span[] {
  const { state } = reading;
  const cellsOf = (time: number) => Math.round((time / end) * columns);
  const cells = seconds === null ? 0 : Math.max(1, cellsOf(seconds));
  const tip = state === 'running' ? '╸' : isGuess(reading) ? '╌' : '●';
  const drawn = (cells === 0 ? '' : '━'.repeat(cells - 1) + tip).padEnd(cellsOf(latestOf(reading)), '╌');
  return [toned(STATES[state].tone === 'bad' ? 'bad' : name, drawn), dim('·'.repeat(columns - drawn.length))];
}

/** Both clocks on one axis. A pipe gets no bars, and a narrow terminal gets each beneath its clock. */
export function drawClocks(view: OperationView, width: number): Line[] {
  const textOf = (name: ClockName) => {
    const seconds = secondsOf(view, name);
    // Tenths that come and go would make a running clock's column jump.
    const atLeast = view.record.zero === 'unknown' ? 'at least ' : '';
    return timeText(view.record[name]) ?? (seconds === null ? null : atLeast + formatDuration(seconds));
  };
  const timeColumns = Math.max(COLUMNS.time, ...CLOCKS.map((name) => (textOf(name)?.length ?? 0) + 1));
  const clocks = CLOCKS.map((name) => {
    const [seconds, text] = [secondsOf(view, name), textOf(name)];
    const time = text === null ? dim('-') : bold(text);
    const head = [
      ...pad(toned(name, CLOCK_LABELS[name]), COLUMNS.label),
      ...pad(time, timeColumns, 'right'),
      '  ',
    ];
    return { name, seconds, head, status: statusOf(view, name) };
  });
  const neverStarted = view.record.outcome !== 'running' && clocks.every(({ seconds }) => seconds === null);
  if (width === Infinity || neverStarted)
    return clocks.flatMap(({ head, status }) => paragraph(status, width, head));

  const indent = COLUMNS.label + timeColumns + 2;
  const room = width - indent - 2 - COLUMNS.status;
  const narrow = room < COLUMNS.shortestBar;
  const columns = Math.max(1, Math.min(COLUMNS.longestBar, narrow ? width : room));
  // Room to grow, so that the axis is not redrawn every second at the start.
  const least = view.record.outcome === 'running' ? 10 : 1;
  const most = Math.max(1, Math.floor(columns / COLUMNS.tick));
  const axis = timeAxis(
    Math.max(
      least,
      ...clocks.map(({ name, seconds }) => Math.max(seconds ?? 0, latestOf(view.record[name]))),
    ),
    { most },
  );
  const rows = clocks.flatMap(({ name, seconds, head, status }) => {
    const bar = barOf(name, view.record[name], seconds, axis.end, columns);
    return narrow
      ? [...paragraph(status, width, head), bar]
      : paragraph(status, width, [...head, ...bar, '  ']);
  });
  return [...rows, [' '.repeat(narrow ? 0 : indent), dim(tickLabels(axis, columns))]];
}
