import { XMLBuilder } from 'fast-xml-parser';
import { sentenceOf, type ComparisonReport } from '../../core/analysis/comparison';
import { groupBy, groupName, stepOf, totalSeconds } from '../../core/analysis/groups';
import type { RunView } from '../../core/scenarios/run-view';
import { toMilliseconds } from '../../core/timing/reading';
import type { OperationRecord } from '../../core/timing/record';
import { titleOf, verdictOf } from '../../core/timing/verdict';
import { errorOf, oneLine, titleOfResults, type Results } from '../results';
import { clockText } from '../tables';

interface Case {
  suite: string;
  name: string;
  seconds?: number;
  failure?: string;
  skipped?: string;
  output?: string;
}

function operationCase(record: OperationRecord): Case {
  const { run, outcome, controlPlane, nodes } = record;
  const ended = outcome === 'succeeded' || outcome === 'failed';
  return {
    suite: groupName(stepOf(record), run?.variant ?? null),
    name: `${titleOf(record)}${run ? `, repetition ${run.repetition}` : ''}`,
    seconds: totalSeconds(record) ?? 0,
    failure: outcome === 'failed' ? (errorOf(record) ?? verdictOf(record)) : undefined,
    skipped: ended ? undefined : verdictOf(record),
    output: `Control plane: ${clockText(controlPlane)}. Nodes: ${clockText(nodes)}. ${verdictOf(record)}`,
  };
}

function runCases({ budgets, leftovers, status }: RunView): Case[] {
  return [
    ...budgets.map(({ group, budgetSeconds, over, slowestSeconds }) => ({
      suite: 'budgets',
      name: `${group} takes at most ${budgetSeconds} s`,
      failure:
        over.length > 0
          ? `${over.length} took longer; the slowest took ${slowestSeconds ?? '?'} s.`
          : undefined,
    })),
    ...leftovers.map(({ pool, reason }) => ({
      suite: 'leftovers',
      name: `${pool} is deleted`,
      failure: reason,
    })),
    ...(status === 'succeeded'
      ? []
      : [{ suite: 'run', name: 'The run succeeds', failure: `Its status is ${status}.` }]),
  ];
}

function baselineCases({ comparisons }: ComparisonReport): Case[] {
  return comparisons.map((comparison) => ({
    suite: 'baseline',
    name: `${comparison.group}: ${comparison.clock} is no slower`,
    failure: comparison.verdict === 'slower' ? sentenceOf([comparison]) : undefined,
    skipped: comparison.reason ?? undefined,
    output: sentenceOf([comparison]),
  }));
}

function totals(name: string, cases: Case[]) {
  return {
    '@_name': oneLine(name),
    '@_tests': cases.length,
    '@_failures': cases.filter(({ failure }) => failure !== undefined).length,
    '@_errors': 0,
    '@_skipped': cases.filter(({ skipped }) => skipped !== undefined).length,
    '@_time': toMilliseconds(cases.reduce((sum, { seconds = 0 }) => sum + seconds, 0)),
  };
}

/** A case for each operation, budget and leftover, and for each clock compared with a baseline. */
export function toJunit(results: Results): string {
  const { operations, run, baseline } = results;
  const cases = [
    ...operations.map(operationCase),
    ...(run ? runCases(run) : []),
    ...(baseline ? baselineCases(baseline) : []),
  ];
  const mark = operations.some(({ sandbox }) => sandbox) ? ' (sandbox)' : '';
  const testsuite = [...groupBy(cases, ({ suite }) => suite + mark)].map(([suite, members]) => ({
    ...totals(suite, members),
    testcase: members.map(({ name, seconds = 0, failure, skipped, output }) => ({
      '@_name': oneLine(name),
      '@_classname': oneLine(suite),
      '@_time': seconds,
      failure: failure && { '@_message': oneLine(failure) },
      skipped: skipped && { '@_message': oneLine(skipped) },
      'system-out': output && oneLine(output),
    })),
  }));
  const builder = new XMLBuilder({ ignoreAttributes: false, format: true, suppressBooleanAttributes: false });
  const body = builder.build({ testsuites: { ...totals(titleOfResults(results) + mark, cases), testsuite } });
  return `<?xml version="1.0" encoding="UTF-8"?>\n${body}`;
}
