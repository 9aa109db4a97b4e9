import {
  cancel as cancelOperation,
  findAbandoned,
  planCancel,
  resumeOperation,
  stopWatching as letGo,
} from '../../app/control';
import { resumableRuns, stopRun } from '../../app/scenarios';
import type { App } from '../app';
import { chooseEntry, operationChoice, recentChoices, runChoice } from '../input/records';
import { user } from '../input/user';
import { notify } from '../notify';
import { isCancellable } from '../../present/questions';
import type { Target } from '../target';
import { follow } from './perform';
import { resumeRun } from './runs';

export async function showOperation(app: App, target: Target): Promise<void> {
  const { id, run } = await chooseEntry(target, 'Show', () => recentChoices(app));
  await app.panels.open({ view: run ? 'run' : 'timing', id });
}

export async function cancel(app: App, target: Target): Promise<void> {
  const { running, runs } = app.activity;
  const choices = () => [
    ...[...running.values()].filter(isCancellable).map(({ record }) => operationChoice(record)),
    ...runs.filter((run) => run.status === 'running' && run.mine).map(runChoice),
  ];
  const { id, run } = await chooseEntry(
    target,
    'Cancel',
    choices,
    'Nothing is running that can be cancelled.',
  );
  if (run) await stopRun(app.engines, id, user);
  else await cancelOperation(await planCancel(app.engines, id), user);
}

export async function stopWatching(app: App, target: Target): Promise<void> {
  const choices = () =>
    [...app.activity.running.values()]
      .filter(({ mine }) => mine)
      .map(({ record }) => operationChoice(record));
  const { id } = await chooseEntry(
    target,
    'Stop watching',
    choices,
    'This window is not timing any operation.',
  );
  await letGo(app.engines, id, user);
}

export async function resume(app: App, target: Target): Promise<void> {
  const { engines } = app;
  const choices = async () => [
    ...(await resumableRuns(engines)).map(runChoice),
    ...(await Promise.all(
      (await findAbandoned(engines)).map(async ({ id }) =>
        operationChoice((await engines.real.operations.view(id)).record),
      ),
    )),
  ];
  const { id, run } = await chooseEntry(target, 'Resume', choices, 'There is nothing to resume.');
  if (run) return resumeRun(app, id);
  const resumed = await resumeOperation(engines, id);
  if (resumed) await follow(app, resumed);
  else notify('Information', 'That operation has ended, or another window is already timing it.');
}
