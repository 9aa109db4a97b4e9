import * as vscode from 'vscode';
import { plural } from '../../present/format';
import { DEMO } from '../../app/sandbox';
import { planDemo } from '../../app/changes';
import type { App } from '../app';
import { confirm } from '../input/ask';
import { user } from '../input/user';
import { VIEWS } from '../names';
import { follow } from './perform';

export async function startSandbox(app: App): Promise<void> {
  await app.engines.of(true);
  await vscode.commands.executeCommand(`${VIEWS.clusters}.focus`, { preserveFocus: true });
}

/** A second click joins the first, whose change is not yet among those that are running. */
const starting = new WeakMap<App, Promise<void>>();

async function showDemo(app: App): Promise<void> {
  const engine = await app.engines.of(true);
  const views = await Promise.all(engine.operations.running().map(({ id }) => engine.operations.view(id)));
  const under = views.find(({ record }) => record.cluster === DEMO.cluster && record.pool === DEMO.pool);
  if (under) await app.panels.open({ view: 'timing', id: under.record.id });
  else await follow(app, await engine.operations.start(await planDemo(engine, {}, user)));
  await app.clusters.revealInSandbox(DEMO.cluster, DEMO.pool);
}

/** Asks nothing, since nothing in the sandbox is real. */
export function trySandbox(app: App): Promise<void> {
  const demo = starting.get(app) ?? showDemo(app).finally(() => starting.delete(app));
  starting.set(app, demo);
  return demo;
}

export async function stopSandbox(app: App): Promise<void> {
  const engine = app.engines.sandbox;
  if (!engine) return;
  const running = engine.operations.running().length;
  if (running > 0)
    await confirm(
      {
        title: 'Stop the sandbox',
        details: [`${plural(running, 'simulated operation')} will be cut short.`],
      },
      'Stop',
    );
  await Promise.all(
    app.recordings
      .all()
      .filter(({ sandbox }) => sandbox)
      .map((recorded) => app.recordings.stop(recorded, false)),
  );
  await app.activity.letGo(engine);
  await app.engines.stopSandbox();
}
