import * as vscode from 'vscode';
import type { App } from '../app';
import type { CommandName } from '../names';
import { parseTarget, type Target } from '../target';
import { TreeNode } from '../tree-slot';
import { SCOPE_CHOOSERS, signIn } from './accounts';
import { isCloudExplorerRow, targetOfCloudExplorerRow, timeOperation } from './cloud-explorer';
import { addCluster, copyReference, findClusters, linkContext, pin, unpin } from './clusters';
import { planUpgrade } from './cluster-upgrade';
import { cancel, resume, showOperation, stopWatching } from './control';
import { doctor } from './doctor';
import { compare, exportEntry, filterHistory, importFiles, prune, showTrend } from './history';
import { create, deletePool, update, upgrade } from './pools';
import { cleanup } from './runs';
import { startSandbox, stopSandbox, trySandbox } from './sandbox';
import { addSize, autoscale, removeMachines, removeSize, scale } from './scaling';
import { benchmarkCopy, newScenario, previewScenario, runScenario } from './scenarios';
import { openDump, showFleet, showStartup } from './startup';
import { attach, showPodWait, startRecording, stopRecording } from './watching';

const HANDLERS: Record<CommandName, (app: App, target: Target) => Promise<void> | void> = {
  ...{ trySandbox, startSandbox, stopSandbox },
  ...{ signIn, ...SCOPE_CHOOSERS },
  ...{ addCluster, findClusters, pin, unpin, linkContext, copyReference, doctor },
  ...{ create, scale, autoscale, upgrade, update, addSize, removeSize, removeMachines, timeOperation },
  ...{ attach, startRecording, stopRecording, showPodWait },
  ...{ showOperation, cancel, stopWatching, resume, filterHistory, showTrend, compare, prune },
  planUpgrade,
  ...{ showStartup, showFleet, openDump },
  ...{ newScenario, runScenario, previewScenario, benchmarkCopy, cleanup },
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
