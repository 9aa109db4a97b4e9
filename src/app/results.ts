import { stat } from 'node:fs/promises';
import { resolve } from 'node:path';
import pLimit from 'p-limit';
import { compare, compareVariants, type ResultSet } from '../core/analysis/compare';
import type { ComparisonReport } from '../core/analysis/comparison';
import { variantsOf } from '../core/analysis/groups';
import { hasKind, invalid, PoolwatchError } from '../core/errors';
import { readinessRules } from '../core/pools/readiness';
import { unlessNotFound } from '../core/scenario/runs';
import type { Services } from '../core/services';
import { listOf } from '../core/text';
import type { EventBody, Intent } from '../core/measure/events';
import { asImported } from '../core/measure/imported';
import type { OperationRecord } from '../core/measure/record';
import { RESULT_LIMITS } from '../formats/decoding';
import { exportAs } from '../formats/export';
import type { ExportFormat } from '../formats/export-formats';
import { requestOf } from '../formats/imports/imported';
import { parseResultFolder, parseResults, type ResultFile } from '../formats/result-file';
import type { Results } from '../present/results';
import type { Engine } from './engine';
import { checkDestination, readJsonFolder, readLimited, saveFile } from './files';
import { noSuchResults, recordsOfRun, runsOf } from './runs';

export { resultsJson } from '../formats/results';

/** Each operation is a file that is synced to disk, and one at a time that is nearly all waiting. */
const IMPORTS_AT_ONCE = 16;

export interface ImportReport {
  imported: number;
  /** Those that the history already had. */
  skipped: number;
  files: { file: string; format: ResultFile['format']; imported: number; skipped: number }[];
  /** Those that were added. */
  operations: OperationRecord[];
}

async function readResultFile(path: string): Promise<ResultFile> {
  const isFolder = (await stat(path).catch(() => null))?.isDirectory();
  const content = await (isFolder ? readJsonFolder : readLimited)(path, RESULT_LIMITS);
  try {
    return Array.isArray(content) ? parseResultFolder(content) : parseResults(content);
  } catch (error) {
    throw hasKind(error, 'invalid') ? invalid(`${path}: ${error.message}`) : error;
  }
}

async function findResults(engine: Engine, id: string): Promise<Results | null> {
  const runs = runsOf(engine);
  const run = await runs.view(id).catch(unlessNotFound);
  if (run) return { id, run, operations: await runs.records(id) };
  const view = await engine.operations.view(id).catch(unlessNotFound);
  if (view) return { id, operations: [view.record] };
  // A run that was imported has its operations, and no log of its own.
  const operations = await recordsOfRun(engine, id);
  return operations.length > 0 ? { id, operations } : null;
}

/** An operation, or a run with its variants compared. */
export async function resultsOf(engine: Engine, id: string, threshold?: number): Promise<Results> {
  const results = await findResults(engine, id);
  if (results) return { ...results, variants: compareVariants(results.operations, threshold) };
  throw noSuchResults(id);
}

async function recordsNamed(
  engine: Engine,
  name: string,
  folder?: string,
): Promise<OperationRecord[] | undefined> {
  const path = folder === undefined ? name : resolve(folder, name);
  const isPath = await stat(path).then(Boolean, () => false);
  return isPath ? (await readResultFile(path)).records : (await findResults(engine, name))?.operations;
}

/**
 * A file, a folder or a run, with `:VARIANT` or without. The whole is tried first, since a path may hold a colon.
 * A relative path starts at `folder`, if one is given.
 */
export async function resolveResults(engine: Engine, argument: string, folder?: string): Promise<ResultSet> {
  const whole = await recordsNamed(engine, argument, folder);
  if (whole) return { label: argument, records: whole };
  const [, name, variant] = /^(.{2,}):([^:\\/]+)$/.exec(argument) ?? [];
  const all = name === undefined ? undefined : await recordsNamed(engine, name, folder);
  if (!all) {
    const message = `"${argument.slice(0, 300)}" is neither a file nor a run in the journal. Check the path, or the id in the history.`;
    throw new PoolwatchError('not-found', message);
  }
  const records = all.filter(({ run }) => run?.variant === variant);
  if (records.length > 0) return { label: argument, records };
  const variants = variantsOf(all);
  const remedy =
    variants.length > 0 ? `Choose among ${listOf(variants)}.` : 'It has none, so leave the variant out.';
  throw invalid(`${name ?? ''} has no variant "${variant ?? ''}". ${remedy}`);
}

export async function compareResults(
  engine: Engine,
  baseline: string,
  candidate: string,
  threshold?: number,
): Promise<ComparisonReport> {
  return compare(await resolveResults(engine, baseline), await resolveResults(engine, candidate), threshold);
}

export async function exportResults(engine: Engine, id: string, format: ExportFormat): Promise<string> {
  return exportAs(format, await resultsOf(engine, id));
}

/** With `dryRun`, all is checked and nothing is written. */
export async function saveResults(
  engine: Engine,
  id: string,
  { format, path, dryRun }: { format: ExportFormat; path: string; dryRun?: boolean },
): Promise<void> {
  await checkDestination(path);
  const text = await exportResults(engine, id, format);
  if (!dryRun) await saveFile(path, text);
}

/** What the history is listed and filtered by. The record itself is in the `imported` event. */
function intentOf(record: OperationRecord): Intent {
  const { id, cluster, cloud, from, to, region, size, kubernetesVersion, nodeImage, run } = record;
  return {
    type: 'intent',
    at: { process: 'imported', mono: 0, uptime: 0, wall: Date.parse(record.startedAt) / 1000 },
    origin: 'imported',
    sandbox: record.sandbox ? 'imported' : null,
    change: requestOf(record),
    environment: { region, size, kubernetesVersion, nodeImage },
    ...{ id, cluster, cloud, from, to, warnings: [], ...(run ? { run } : {}) },
    ...{ onlySize: null, target: null, timeoutSeconds: 0, readiness: readinessRules([], []), kube: {} },
  };
}

function eventsOf(record: OperationRecord): EventBody[] {
  const { controlPlane, nodes, acceptedSeconds, outcome } = record;
  return [
    { type: 'imported', controlPlane, nodes, acceptedSeconds, record: asImported(record) },
    outcome === 'interrupted'
      ? { type: 'interrupted', reason: 'lost', message: 'It had not ended when its file was written.' }
      : { type: 'ended', cancelled: outcome === 'cancelled' },
  ];
}

/** False if the journal has it already. A recorder's export nearly always holds one that ends only in the next. */
async function journalImport(
  { journal }: Services,
  record: OperationRecord,
  dryRun: boolean,
): Promise<boolean> {
  const intent = intentOf(record);
  const existing = await journal.read(record.id).catch(unlessNotFound);
  if (existing && existing.header.origin !== 'imported') return false;
  const endedSince = record.outcome !== 'interrupted' && existing?.events.at(-1)?.type === 'interrupted';
  // An import that was killed can leave a header with no events.
  if (existing && existing.events.length > 0 && !endedSince) return false;
  if (dryRun) return true;
  if (endedSince && !(await journal.remove(record.id))) return false;
  const writer =
    existing && !endedSince ? (await journal.take(record.id))?.writer : await journal.create(intent);
  for (const body of eventsOf(record)) writer?.append({ ...body, at: intent.at });
  await writer?.close('finished');
  return writer !== undefined;
}

/** Every file is read before any is added, so one bad file adds nothing. */
export async function importResults(
  engine: Engine,
  paths: string[],
  { dryRun = false } = {},
): Promise<ImportReport> {
  const read = [];
  for (const file of paths) read.push({ file, ...(await readResultFile(file)) });
  const report: ImportReport = { imported: 0, skipped: 0, files: [], operations: [] };
  const known = new Set<string>();
  for (const { file, format, records } of read) {
    const isNew = await pLimit(IMPORTS_AT_ONCE).map(
      records,
      async (record) => !known.has(record.id) && (await journalImport(engine.services, record, dryRun)),
    );
    const added = records.filter((_, index) => isNew[index]);
    for (const record of added) {
      if (record.outcome !== 'interrupted' || dryRun) known.add(record.id);
      report.operations.push(record);
    }
    const imported = added.length;
    report.files.push({ file, format, imported, skipped: records.length - imported });
    report.imported += imported;
    report.skipped += records.length - imported;
  }
  return report;
}
