import { setFlagsFromString } from 'node:v8';
import { hasKind, messageOf, PoolwatchError } from '../../app/errors';
import type { Address } from '../../app/input';
import { serveMetrics } from '../../app/recorder/endpoint';
import { FleetRecorder } from '../../app/recorder/fleet-recorder';
import { plural } from '../../present/format';
import type { CommandContext } from '../context';
import { EXIT } from '../exit';
import { whenAborted } from '../interruptions';
import { table } from '../terminal/table';
import { recorderLog } from '../views/recorder-log';
import { whileRecording, type Extent } from './record';

/** Well within the 30 s after which a pod is killed. The journal is safe at any instant, so no more is needed. */
const STOP_SECONDS = 10;

export interface FleetFlags extends Extent {
  listen?: Address;
  retain?: number;
}

/** `record prod terraform apply` reads as three clusters. */
function withCommandHint(
  error: unknown,
  { words, seconds, listen }: FleetFlags,
  clusters: string[],
): unknown {
  const mayBeCommand = words.length === 0 && clusters.length > 1 && (seconds ?? listen) === undefined;
  if (!hasKind(error, 'not-found') || !mayBeCommand) return error;
  const hint = 'Put -- between the cluster and a command, if that is one: record CLUSTER -- COMMAND.';
  return new PoolwatchError('invalid', `${messageOf(error)}\n${hint}`);
}

export async function recordFleet(
  context: CommandContext,
  names: string[],
  flags: FleetFlags,
): Promise<number> {
  const { terminal } = context;
  // Left alone, V8 lets the heap grow to several times what is in use, which a pod's limit has no room for.
  setFlagsFromString('--heap-growing-percent=25');
  const engine = await context.engine();
  const { operations, services } = engine;
  const fleet = new FleetRecorder(engine, names, {
    timing: context.timingOptions(),
    retainSeconds: flags.retain,
    events: recorderLog(terminal, operations),
  });
  let leaving: Promise<void> | undefined;
  const leave = () =>
    (leaving ??= Promise.race([fleet.stop({ wait: false }), services.clock.sleep(STOP_SECONDS)]));
  context.defer(leave);
  const { first } = context.interruptions.claim();
  const signalled = new Promise<void>((resolve) => whenAborted(first, resolve));
  if (flags.listen) {
    const endpoint = await serveMetrics(flags.listen, fleet.metrics, (line) => terminal.warn(line));
    context.defer(() => endpoint.close());
    terminal.note(`Serving ${endpoint.url}/metrics`);
  }
  await Promise.race([fleet.start(), signalled]).catch((error: unknown) => {
    throw withCommandHint(error, flags, names);
  });

  let exitCode: number = flags.words.length > 0 ? EXIT.failed : EXIT.done;
  if (!first.aborted) {
    const where = services.sandbox === null ? '' : ' in the sandbox';
    const stop = flags.words.length > 0 ? '' : ' Ctrl-C stops.';
    terminal.note(`Recording ${plural(fleet.clusters().length, 'cluster')}${where}.${stop}`);
    exitCode = await whileRecording(context, flags);
  }
  const problems = new Map(fleet.clusters().map((one) => [one, one.problem()]));
  if (!first.aborted && operations.running().length > 0)
    terminal.note('Waiting for the changes under way. Ctrl-C stops.');
  if (!first.aborted) await Promise.race([fleet.stop({ wait: true }), signalled]);
  await leave();

  const clusters = [...problems].map(([{ name, outcomes }, problem]) => ({
    ...{ cluster: name, up: problem === null, problem },
    ...outcomes,
  }));
  context.print({ clusters }, (width) =>
    table(
      [
        { title: 'Cluster', cell: ({ cluster }) => cluster },
        { title: 'State', cell: ({ up }) => (up ? 'up' : 'down') },
        { title: 'Succeeded', cell: ({ succeeded }) => succeeded, align: 'right' },
        { title: 'Failed', cell: ({ failed }) => failed, align: 'right' },
        { title: 'Cancelled', cell: ({ cancelled }) => cancelled, align: 'right' },
      ],
      clusters,
      width,
    ),
  );
  if (exitCode !== EXIT.done) return exitCode;
  return flags.words.length > 0 && clusters.some(({ failed }) => failed > 0) ? EXIT.failed : EXIT.done;
}
