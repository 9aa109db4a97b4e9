import { realpath } from 'node:fs/promises';
import { extname } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { invalid } from '../core/errors';
import type { KubeChoice } from '../core/measure/events';
import type { ClusterFacts } from '../core/observe/look-back/facts';
import { lookBack } from '../core/observe/look-back/look-back';
import type { LookBack } from '../core/observe/look-back/result';
import { readinessRules } from '../core/pools/readiness';
import { allAtOnce, takeSteps, type Steps } from '../core/steps';
import { startupHeadline } from '../present/startup/sentences';
import { startupView } from '../present/startup/view';
import { LABELLING } from '../providers/pool-labels';
import { resolveCluster } from './discovery';
import type { Engine } from './engine';
import { checkDestination, saveFile } from './files';
import { currentContext, readCluster } from './startup/cluster';

/** A look-back with its one sentence. */
export type Startup = LookBack & { summary: string };

export interface StartupFilter {
  pool?: string;
  /** Seconds since the epoch, on when a node registered; `until` is exclusive. */
  since?: number;
  until?: number;
  readyWhen?: string[];
}

export interface StartupRequest extends StartupFilter {
  /** As the user wrote it. With neither this nor `from`, the current context is read. */
  cluster?: string;
  /** Paths of kubectl dumps. */
  from?: string[];
  kube?: KubeChoice;
  signal?: AbortSignal;
  /** Told once the nodes are read and as slower sources fill in. The figures are worked out only if asked for. */
  onPartial?: (figures: () => Startup) => void;
}

function* lookBackAt({ services }: Engine, facts: ClusterFacts, filter: StartupFilter): Steps<Startup> {
  const { pool, since, until, readyWhen = [] } = filter;
  const rules = readinessRules(readyWhen, services.settings().startupTaints);
  // A copy, since the facts may fill in between two steps.
  const soFar = { ...facts, missing: [...facts.missing], warnings: [...facts.warnings] };
  const result = yield* lookBack(soFar, { labelling: LABELLING, rules, pool, since, until });
  return { summary: startupHeadline(result), ...result };
}

/** The look-back for a filter, which stalls no clock and no editor. Facts that were read once serve any narrower one. */
export function startupOf(engine: Engine, facts: ClusterFacts, filter: StartupFilter): Promise<Startup> {
  return takeSteps(lookBackAt(engine, facts, filter), nextTurn);
}

/** Reads, and changes nothing. */
export async function readStartupFacts(engine: Engine, request: StartupRequest): Promise<ClusterFacts> {
  const { cluster, from = [], since, until, kube, signal, onPartial } = request;
  if ((since ?? -Infinity) > (until ?? Infinity)) throw invalid('--since is later than --until. Swap them.');
  readinessRules(request.readyWhen ?? [], []);
  if (from.length > 0) {
    if (cluster !== undefined) throw invalid('Give a cluster or --from, not both: a dump needs no cluster.');
    return (await import('./startup/dumps')).readDumps(from);
  }
  const ref =
    cluster === undefined
      ? await currentContext(engine, kube)
      : await resolveCluster(engine.services, cluster, {
          signal,
          onDoubt: engine.warn,
          forNodes: !kube?.context,
        });
  return readCluster(engine, ref, {
    kube,
    signal,
    onPartial: (facts) => onPartial?.(() => allAtOnce(lookBackAt(engine, facts, request))),
  });
}

export async function readStartup(engine: Engine, request: StartupRequest): Promise<Startup> {
  return startupOf(engine, await readStartupFacts(engine, request), request);
}

/** How many nodes, pods and waits a report lists. Its JSON has every node. */
const MOST_REPORTED = 50;

const html = async (startup: Startup) =>
  (await import('../formats/startup/html')).startupHtml(startupView(startup, MOST_REPORTED));
const markdown = async (startup: Startup) =>
  (await import('../formats/startup/markdown')).startupMarkdown(startupView(startup, MOST_REPORTED));

const WRITERS: Record<string, (startup: Startup) => Promise<string> | string> = {
  '.html': html,
  '.htm': html,
  '.md': markdown,
  '.markdown': markdown,
  '.json': (startup) => `${JSON.stringify(startup, null, 2)}\n`,
};

function writerFor(path: string) {
  const writer = WRITERS[extname(path).toLowerCase()];
  if (writer) return writer;
  throw invalid(`The name ${path} does not say which format is wanted. End it in .html, .md or .json.`);
}

/** Throws `invalid` before anything is read if a report could not be saved there, or would replace a dump. */
export async function checkStartupReport(path: string, dumps: readonly string[] = []): Promise<void> {
  writerFor(path);
  await checkDestination(path);
  const real = (file: string) => realpath(file).catch(() => file);
  if ((await Promise.all(dumps.map(real))).includes(await real(path))) {
    throw invalid(`${path} is the dump that is being read. Save the report under another name.`);
  }
}

export async function saveStartupReport(path: string, startup: Startup): Promise<void> {
  await saveFile(path, await writerFor(path)(startup));
}
