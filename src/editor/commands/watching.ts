import { plural, sameName, shortName } from '../../present/format';
import type { PodWaitReport, PoolWait } from '../../core/observe/pod-wait';
import { attach as attachTo } from '../../app/changes';
import type { App } from '../app';
import { isSandbox } from '../../app/engines';
import { pick, waiting } from '../input/ask';
import { chooseCluster, readPool } from '../input/places';
import { Steps } from '../input/steps';
import { user } from '../input/user';
import { notify } from '../notify';
import type { Recorded } from '../../app/recordings';
import { timingOptions } from '../settings';
import type { Target } from '../target';
import { podWaitNotes, waitSpread } from '../../present/pod-wait';
import { follow } from './perform';

export async function attach(app: App, target: Target): Promise<void> {
  const { engine, ref, pool } = await Steps.run((steps) => readPool(steps, app, target, 'Attach'));
  const attached = await attachTo(engine, { cluster: ref, pool: pool.name, options: timingOptions() }, user);
  await (attached.done ? follow(app, attached) : app.panels.open({ view: 'timing', id: attached.id }));
}

export async function startRecording(app: App, target: Target): Promise<void> {
  const { engine, ref } = await chooseCluster(app, target, 'Record changes');
  await waiting(`Starting to record ${shortName(ref)}`, () =>
    app.recordings.start({ cluster: ref, sandbox: isSandbox(engine) }),
  );
}

async function chooseRecording(
  { recordings }: App,
  { cluster, sandbox = false }: Target,
  title: string,
): Promise<Recorded> {
  const all = recordings.all();
  if (cluster !== undefined) {
    const named = all.filter((one) => one.sandbox === sandbox && sameName(shortName(one.cluster), cluster));
    return (named.length === 1 && named[0]) || { cluster, sandbox };
  }
  if (all.length === 1 && all[0]) return all[0];
  return pick(
    all.map((value) => ({
      label: shortName(value.cluster),
      description: value.sandbox ? 'sandbox' : value.cluster,
      value,
    })),
    {
      title,
      prompt: 'Choose a cluster',
      whenEmpty: 'No cluster is being recorded. Run "Poolwatch: Start Recording Changes" first.',
    },
  );
}

function waitLines({ pool, health, pods, bound, running }: PoolWait): string[] {
  const spread = (times: PoolWait['running']) => (times ? waitSpread(times) : 'not yet');
  return [
    `  ${pool}: ${plural(pods, 'pod')}${health === 'True' ? '' : `, registration health ${health}`}`,
    `    until bound    ${spread(bound)}`,
    `    until running  ${spread(running)}`,
  ];
}

function showReport(app: App, { cluster, sandbox }: Recorded, report: PodWaitReport): Promise<void> {
  const { healthy, other } = report;
  const notes = podWaitNotes(report);
  const section = (heading: string, pools: PoolWait[]) =>
    pools.length > 0 ? ['', heading, ...pools.flatMap(waitLines)] : [];
  return app.documents.show(`Pod wait in ${shortName(cluster)}`, [
    `Pod wait in ${cluster}${sandbox ? ' (sandbox)' : ''}`,
    'From unschedulable until bound and running, for pods that waited for a new node.',
    ...section('Pools whose registration is healthy', healthy),
    ...section('Other pools', other),
    ...(notes.length > 0 ? ['', ...notes] : []),
  ]);
}

export async function showPodWait(app: App, target: Target): Promise<void> {
  const recorded = await chooseRecording(app, target, 'Pod wait');
  const recording = app.recordings.get(recorded);
  if (recording) await showReport(app, recorded, recording.podWait());
  else if (app.recordings.has(recorded))
    notify('Information', `The recording of ${shortName(recorded.cluster)} is still trying to start.`);
  else
    notify('Information', `${shortName(recorded.cluster)} is not being recorded.`, {
      'Start Recording': ['startRecording', recorded],
    });
}

/** Pod wait lives only as long as its recording, so it is shown on the way out. */
export async function stopRecording(app: App, target: Target): Promise<void> {
  const recorded = await chooseRecording(app, target, 'Stop recording');
  const report = app.recordings.get(recorded)?.podWait();
  app.recordings.stop(recorded).catch(app.report);
  if (report && report.healthy.length + report.other.length + (report.pending ?? 0) > 0)
    await showReport(app, recorded, report);
}
