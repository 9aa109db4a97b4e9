import * as vscode from 'vscode';
import type { App } from '../app';
import type { CommandName } from '../names';
import { parseTarget, type Target } from '../target';
import { TreeNode } from '../tree-slot';
import { SCOPE_CHOOSERS, signIn } from './accounts';
import { isCloudExplorerRow, targetOfCloudExplorerRow, timeOperation } from './cloud-explorer';
import { addCluster, copyReference, findClusters, linkContext, pin, unpin } from './clusters';
import { compare, exportEntry, filterHistory, importFiles, prune, showTrend } from './history';
import { create, deletePool, update, upgrade } from './pools';
import { startSandbox, stopSandbox, trySandbox } from './sandbox';
import { addSize, autoscale, removeMachines, removeSize, scale } from './scaling';
import { openDump, showFleet, showStartup } from './startup';
import { attach, showPodWait, startRecording, stopRecording } from './watching';

type Handler = (app: App, target: Target) => Promise<void> | void;

/** For commands with heavy libraries, which would stall the editor at the first use of any other. */
function onFirstUse<Name extends CommandName>(
  load: () => Promise<Record<NoInfer<Name>, Handler>>,
  names: Name[],
): Record<Name, Handler> {
  const handlerOf =
    (name: Name): Handler =>
    async (app, target) =>
      (await load())[name](app, target);
  return Object.fromEntries(names.map((name) => [name, handlerOf(name)])) as Record<Name, Handler>;
}

const HANDLERS: Record<CommandName, Handler> = {
  ...{ trySandbox, startSandbox, stopSandbox },
  ...{ signIn, ...SCOPE_CHOOSERS },
  ...{ addCluster, findClusters, pin, unpin, linkContext, copyReference },
  ...{ create, scale, autoscale, upgrade, update, addSize, removeSize, removeMachines, timeOperation },
  ...{ attach, startRecording, stopRecording, showPodWait },
  ...{ filterHistory, showTrend, compare, prune },
  ...{ showStartup, showFleet, openDump },
  ...onFirstUse(() => import('./doctor'), ['doctor']),
  ...onFirstUse(() => import('./control'), ['showOperation', 'cancel', 'stopWatching', 'resume']),
  ...onFirstUse(() => import('./cluster-upgrade'), ['planUpgrade']),
  ...onFirstUse(
    () => import('./scenarios'),
    ['newScenario', 'runScenario', 'previewScenario', 'benchmarkCopy'],
  ),
  ...onFirstUse(() => import('./runs'), ['cleanup']),
  scaleInSteps: (app, target) => scale(app, target, true),
  delete: deletePool,
  export: exportEntry,
  import: importFiles,
  clearHistoryFilter: ({ history }) => history.setFilter({}),
  showOlder: ({ history }) => history.showOlder(),
  showLog: ({ log }) => log.show(),
  refresh({ clusters, history }) {
    clusters.refresh();
    history.reload();
  },
};

async function targetOf(argument: unknown): Promise<Target> {
  if (argument instanceof TreeNode) return argument.row.target ?? {};
  if (argument instanceof vscode.Uri) return { file: argument.toString() };
  return isCloudExplorerRow(argument) ? targetOfCloudExplorerRow(argument) : parseTarget(argument);
}

export async function run(app: App, name: CommandName, argument: unknown): Promise<void> {
  app.settings.check();
  await HANDLERS[name]?.(app, await targetOf(argument));
}
