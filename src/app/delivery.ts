import { resolve } from 'node:path';
import { baselineWarning, checkComparable, compare, type ResultSet } from '../core/analysis/compare';
import { FEWEST_SAMPLES, type Verdict } from '../core/analysis/comparison';
import { isMeasured } from '../core/analysis/groups';
import { messageOf } from '../core/errors';
import { sidesOfCopy } from '../core/scenario/copy';
import type { Delivery } from '../core/scenario/run-log';
import type { RunPlan } from '../core/scenario/run-plan';
import type { RunView } from '../core/scenario/run-view';
import { listOf } from '../core/text';
import type { Engine } from './engine';
import { formatOfName } from './export-formats';
import { checkDestination, saveFile } from './files';
import { resolveResults, resultsOf } from './results';
import { exportAs } from '../formats/export';
import type { Results } from '../present/results';

/** How a run ended, as the gate sees it. */
export interface Standing {
  failed: boolean;
  overBudget: boolean;
  verdict?: Verdict;
}

export function standingOf({ status, budgets }: RunView): Standing {
  return { failed: status !== 'succeeded', overBudget: budgets.some(({ over }) => over.length > 0) };
}

export async function checkDestinations(paths: string[]): Promise<void> {
  for (const path of paths) {
    formatOfName(path);
    await checkDestination(path);
  }
}

export function describeDelivery({ folder, baseline, out }: Delivery): string[] {
  return [
    ...(baseline === undefined ? [] : [`It is compared with ${baseline}.`]),
    ...(out.length > 0
      ? [`Its results are saved as ${listOf(out.map((path) => resolve(folder, path)))}.`]
      : []),
  ];
}

export async function baselineOf(engine: Engine, { baseline, folder }: Delivery): Promise<ResultSet | null> {
  if (baseline === undefined) return null;
  const set = await resolveResults(engine, baseline, folder);
  checkComparable(set, { label: 'this run', sandbox: engine.services.sandbox !== null });
  return set;
}

export function gateWarnings({ repeat, courses }: RunPlan, baseline: ResultSet): string[] {
  const planned = courses.flatMap(({ variant, steps }) =>
    steps.flat().map(({ label }) => ({ step: label, variant })),
  );
  return [
    repeat < FEWEST_SAMPLES &&
      `With fewer than ${FEWEST_SAMPLES} repetitions, the comparison is inconclusive. Raise "repeat".`,
    baselineWarning(baseline, planned),
  ].filter((warning) => typeof warning === 'string');
}

/** A run that has ended, or been let go of, with all done that was asked for its results. */
export interface Delivered {
  run: RunView;
  results: Results;
  standing: Standing;
  /** The files that were written. */
  saved: string[];
  /** The two sides to show, for a run that was made to compare them. */
  comparison: { baseline: string; candidate: string } | null;
}

/** Compares and saves. The results are in the journal by now, so a file that cannot be written does not hide them. */
export async function deliver(
  engine: Engine,
  run: RunView,
  { delivery, baseline }: { delivery: Delivery; baseline: ResultSet | null },
  warn: (line: string) => void,
): Promise<Delivered> {
  const { id } = run;
  const { folder, threshold, out } = delivery;
  const results = { ...(await resultsOf(engine, id, threshold)), run };
  if (baseline && results.operations.some(isMeasured)) {
    results.baseline = compare(baseline, { label: id, records: results.operations }, threshold);
  }
  const standing = {
    ...standingOf(run),
    // A gate that was asked for and could not be held is not passed.
    verdict:
      results.baseline?.verdict ?? (delivery.baseline === undefined ? undefined : ('inconclusive' as const)),
  };
  const saved = [];
  for (const path of out.map((each) => resolve(folder, each))) {
    const format = formatOfName(path);
    try {
      await saveFile(path, await exportAs(format, results));
      saved.push(path);
    } catch (error) {
      warn(`${messageOf(error)} Save it later with: poolwatch export ${id} --format ${format}`);
      standing.failed = true;
    }
  }
  const complete = run.status === 'succeeded' || run.status === 'failed';
  return { run, results, standing, saved, comparison: complete ? sidesOfCopy(run) : null };
}
