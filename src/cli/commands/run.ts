import { basename } from 'node:path';
import { checkComparable, compare } from '../../core/analysis/compare';
import { FEWEST_SAMPLES } from '../../core/analysis/comparison';
import { isMeasured } from '../../core/analysis/groups';
import { gateExitCode } from '../../core/analysis/gate';
import { invalid, messageOf } from '../../core/errors';
import { describeRun } from '../../core/scenarios/run-plan';
import type { RunView } from '../../core/scenarios/run-view';
import type { RunningRun, Runs } from '../../core/scenarios/runs';
import type { Scenario } from '../../core/scenarios/schema';
import { listOf } from '../../core/text';
import type { OperationRecord } from '../../core/timing/record';
import type { Engine } from '../../engine/engine';
import { checkDestination, readLimited, saveFile } from '../../engine/files';
import { resolveResults, resultsOf } from '../../engine/results';
import { runsOf } from '../../engine/runs';
import { SCENARIO_LIMITS } from '../../formats/decoding';
import { exportAs } from '../../formats/export';
import { EXPORT_FORMATS, formatOfFile, type ExportFormat } from '../../formats/export-formats';
import { reportsOf, resultsJson, type Results } from '../../formats/results';
import { scenarioFrom } from '../../formats/scenario-file';
import type { CommandContext } from '../context';
import { EXIT } from '../exit';
import { whenAborted } from '../interruptions';
import { drawQuestion } from '../terminal/confirm';
import { drawComparison } from '../views/comparison';
import { drawRun, runProgress } from '../views/run';

interface Destination {
  path: string;
  format: ExportFormat;
}

async function destinationOf(path: string): Promise<Destination> {
  const format = formatOfFile(path);
  const endings = listOf(EXPORT_FORMATS.map(({ extension }) => `.${extension}`));
  if (!format)
    throw invalid(`The name ${path} does not say which format is wanted. The endings are ${endings}.`);
  await checkDestination(path);
  return { path, format };
}

/** The results are in the journal by now, so a file that cannot be written does not hide them. */
async function saveAll(
  context: CommandContext,
  results: Results,
  destinations: Destination[],
): Promise<boolean> {
  let saved = true;
  for (const { path, format } of destinations) {
    await saveFile(path, await exportAs(format, results)).catch((error: unknown) => {
      context.terminal.warn(
        `${messageOf(error)} Save it later with: poolwatch export ${results.id} --format ${format}`,
      );
      saved = false;
    });
  }
  return saved;
}

async function withFullReferences(context: CommandContext, scenario: Scenario): Promise<Scenario> {
  const resolved = structuredClone(scenario);
  for (const part of [resolved, ...Object.values(resolved.variants ?? {})]) {
    if (part?.cluster !== undefined) part.cluster = await context.cluster(part.cluster, 'change');
  }
  return resolved;
}

/** The first signal stops the run and lets it clean up; the second lets go of it. */
async function follow(
  context: CommandContext,
  runs: Runs,
  begin: () => Promise<RunningRun | null>,
): Promise<RunView | null> {
  const { first, second } = context.interruptions.claim();
  const running = await begin();
  if (!running) return null;
  const { id, done } = running;
  whenAborted(first, () => {
    context.terminal.warn(
      "Stopping, then deleting the run's pools. Interrupt again to leave them as they are.",
    );
    void runs.stop(id);
  });
  whenAborted(second, () => void runs.suspend(id));
  const view = await context.progress(done, async () => runProgress(await runs.view(id)));
  if (!first.aborted) context.interruptions.release();
  const sandbox = view.sandbox ? ' --sandbox' : '';
  if (view.resumable) context.terminal.note(`Go on with it: poolwatch resume ${id}${sandbox}`);
  if (view.leftovers.length > 0)
    context.terminal.note(`Delete its pools: poolwatch cleanup --run ${id}${sandbox}`);
  return view;
}

function standingOf({ status, budgets }: RunView) {
  return { failed: status !== 'succeeded', overBudget: budgets.some(({ over }) => over.length > 0) };
}

export async function run(
  context: CommandContext,
  file: string,
  flags: { baseline?: string; threshold?: number; out?: string[] },
): Promise<number> {
  const scenario = scenarioFrom(await readLimited(file, SCENARIO_LIMITS), file);
  const destinations = await Promise.all((flags.out ?? []).map(destinationOf));
  const baseline =
    flags.baseline === undefined ? null : await resolveResults(context.journalEngine(), flags.baseline);
  if (baseline) checkComparable(baseline, { label: 'this run', sandbox: Boolean(context.flags.sandbox) });

  const engine = await context.engine();
  const runs = runsOf(engine);
  const name = basename(file).replace(/(\.poolwatch)?\.ya?ml$/i, '');
  const plan = await runs.plan(await withFullReferences(context, scenario), {
    ...context.planOptions(),
    name,
  });
  const question = { ...describeRun(plan), destructive: false };
  if (baseline && plan.repeat < FEWEST_SAMPLES) {
    question.details.push(
      `With fewer than ${FEWEST_SAMPLES} repetitions, the comparison is inconclusive. Raise "repeat".`,
    );
  }
  if (context.flags.dryRun) {
    const { sandbox, peak, warnings, operations: planned } = plan;
    const { title, details } = question;
    context.print(
      { dryRun: true, name: plan.name, sandbox, title, details, planned, peak, warnings },
      (width) => [...drawQuestion(question)(width), 'This was a dry run: nothing was changed.'],
    );
    return EXIT.done;
  }
  await context.confirm(question);

  const view = (await follow(context, runs, () => runs.start(plan))) ?? (await runs.view(plan.id));
  const results = { ...(await resultsOf(engine, plan.id, flags.threshold)), run: view };
  if (baseline && results.operations.some(isMeasured)) {
    results.baseline = compare(baseline, { label: plan.id, records: results.operations }, flags.threshold);
  }
  const saved = await saveAll(context, results, destinations);
  context.print(resultsJson(results), (width) => [
    ...drawRun(view, width),
    ...reportsOf(results).flatMap((report) => ['', ...drawComparison(report, width)]),
  ]);
  return saved ? gateExitCode({ ...standingOf(view), verdict: results.baseline?.verdict }) : EXIT.failed;
}

/** The runs' part of `resume`. Going on sends changes, so each is confirmed. */
export async function resumeRuns(
  context: CommandContext,
  engine: Engine,
  only?: string,
): Promise<{ runs: string[]; operations: OperationRecord[]; exitCode: number }> {
  const runs = runsOf(engine);
  const ids = (await runs.resumable()).map(({ id }) => id).filter((id) => only === undefined || id === only);
  const operations = [];
  const standing = { failed: false, overBudget: false };
  for (const id of context.flags.dryRun ? [] : ids) {
    if (context.signal.aborted) break;
    await context.confirm({ ...(await runs.describeResume(id)), destructive: false });
    const view = await follow(context, runs, () => runs.resume(id));
    if (!view) continue;
    context.terminal.err((width) => drawRun(view, width));
    operations.push(...(await runs.records(id)));
    standing.failed ||= standingOf(view).failed;
    standing.overBudget ||= standingOf(view).overBudget;
  }
  return { runs: ids, operations, exitCode: gateExitCode(standing) };
}
