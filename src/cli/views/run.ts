import type { Leftover, RunRow, RunView } from '../../core/scenario/run-view';
import { distributionsTable, WAITS_NOTE, waitsTable } from '../../present/tables';
import type { Progress } from '../terminal/progress';
import { bold, dim, paragraph, toned, type Line } from '../terminal/text';
import { CLOCKS, formatDuration, groupName, plural } from '../../present/format';
import { reportsOf, type Results } from '../../present/results';
import { overBudgetSentences, runSentence } from '../../present/run';
import { groupSentence } from '../../present/summary';
import { drawTable } from '../terminal/table';
import { phasesTable } from '../../present/phase-tables';
import { drawComparison } from './comparison';
import { OUTCOME_TONES } from './operation';

const MOST_RUNNING_SHOWN = 8;
const MOST_FAILURES_SHOWN = 10;
const BAR_WIDTH = 30;

function heading({ name, id, sandbox, elapsed }: RunView): Line {
  return [
    bold(`Run of ${name}`),
    sandbox ? toned('badge', ' (sandbox)') : '',
    dim(`  ${id}  ${formatDuration(elapsed)}`),
  ];
}

function nameOf({ step, variant, pool, repetition }: RunRow): string {
  return `${groupName(step, variant)}${pool === null ? '' : ` ${pool}`} #${repetition}`;
}

function timesOf(row: RunRow): string {
  const times = CLOCKS.flatMap((clock) => {
    const { seconds, range } = row[clock];
    return seconds === null
      ? []
      : `${clock === 'nodes' ? 'nodes' : 'cloud'} ${range ?? formatDuration(seconds)}`;
  });
  return times.join(', ') || row.phase;
}

export function runProgress(view: RunView): Progress {
  const { planned, succeeded, failed } = view.progress;
  const running = view.rows.filter(({ outcome }) => outcome === 'running');
  const filled = Math.round(((succeeded + failed) / planned) * BAR_WIDTH);
  const hidden = running.length - MOST_RUNNING_SHOWN;
  const ended = view.rows.filter(({ outcome }) => outcome !== 'running');
  return {
    drawing: (width) => [
      heading(view),
      [toned(failed > 0 ? 'warn' : 'good', '━'.repeat(filled)), dim('─'.repeat(BAR_WIDTH - filled))],
      ...paragraph(runSentence(view), width),
      ...running.slice(0, MOST_RUNNING_SHOWN).map((row) => [`  ${nameOf(row)}  `, dim(timesOf(row))]),
      ...(hidden > 0 ? [dim(`  and ${hidden} more`)] : []),
    ],
    facts: {
      run: `Run ${view.id} has begun.`,
      ...Object.fromEntries(
        ended.map((row) => [row.id, `${nameOf(row)} ${row.outcome}: ${row.error ?? timesOf(row)}`]),
      ),
    },
  };
}

export function drawLeftovers(leftovers: Leftover[], width: number): Line[] {
  return leftovers.flatMap(({ cluster, pool, reason }) =>
    paragraph(`${pool} in ${cluster}. ${reason}`, width, toned('bad', 'Left over: ')),
  );
}

function drawRun(view: RunView, width: number): Line[] {
  const { summaries, rows, status } = view;
  const failures = rows.filter(({ outcome }) => outcome === 'failed');
  const unshown = failures.length - MOST_FAILURES_SHOWN;
  const waits = drawTable(waitsTable(summaries), width);
  const overBudget = overBudgetSentences(view);
  const tone = overBudget.length > 0 ? 'bad' : status === 'stopping' ? 'plain' : OUTCOME_TONES[status];
  return [
    heading(view),
    ...drawTable(distributionsTable(summaries), width),
    ...drawTable(phasesTable(summaries), width),
    ...waits,
    ...(waits.length > 0 ? paragraph(dim(WAITS_NOTE), width) : []),
    '',
    ...summaries.flatMap((summary) => {
      const sentence = groupSentence(summary);
      return sentence === null ? [] : paragraph([bold(`${summary.group}: `), sentence], width);
    }),
    ...failures
      .slice(0, MOST_FAILURES_SHOWN)
      .flatMap((row) => paragraph(`${nameOf(row)}. ${row.error ?? ''}`, width, toned('bad', 'Failed: '))),
    ...(unshown > 0 ? [toned('bad', `${plural(unshown, 'more operation')} failed.`)] : []),
    ...overBudget.flatMap((text) => paragraph(text, width, toned('bad', 'Over budget: '))),
    ...view.warnings.flatMap((warning) => paragraph(warning, width, toned('warn', 'Warning: '))),
    ...drawLeftovers(view.leftovers, width),
    ...paragraph(toned(tone, runSentence(view)), width),
  ];
}

export function drawResults(view: RunView, results: Results, width: number): Line[] {
  return [
    ...drawRun(view, width),
    ...reportsOf(results).flatMap((report) => ['', ...drawComparison(report, width)]),
  ];
}
