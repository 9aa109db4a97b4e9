import { homedir } from 'node:os';
import * as vscode from 'vscode';
import { prepareUpgrade, saveFile, startUpgrade, type PreparedUpgrade } from '../../app/cluster-upgrade';
import { selectPool, type ClusterAtHand, type PoolAtHand } from '../../app/drafts';
import type { UpgradeRequest } from '../../core/scenario/cluster-upgrade';
import { upgradeTitle } from '../../present/cluster-upgrade';
import type { App } from '../app';
import { guarded } from '../boundary';
import type { Typed } from '../input/form';
import { readCluster } from '../input/places';
import { Steps } from '../input/steps';
import { user } from '../input/user';
import { withoutLinks } from '../outside-text';
import { timingOptions } from '../settings';
import type { Target } from '../target';
import { askSurge } from './pools';
import { followRun } from './runs';

const [UPGRADE, EXPORT] = ['Upgrade…', 'Export as Markdown…'];

async function exportPlan({ cluster, page }: PreparedUpgrade): Promise<void> {
  const folder = vscode.workspace.workspaceFolders?.[0]?.uri ?? vscode.Uri.file(homedir());
  const name = `upgrade-${cluster.name.replace(/[^\w.-]+/g, '-')}.md`;
  const uri = await vscode.window.showSaveDialog({
    defaultUri: vscode.Uri.joinPath(folder, name),
    filters: { Markdown: ['md'] },
  });
  if (uri) await saveFile(uri.fsPath, page);
}

/** The pools that the request would move, as far as their versions tell. */
function poolsBehind(atHand: ClusterAtHand, { image }: UpgradeRequest): PoolAtHand[] {
  const { cluster, pools } = atHand.context;
  return pools
    .filter(({ actions, version, activity }) => {
      const behind = image === true || version !== cluster.version || activity === 'failed';
      return actions.upgrade === true && behind;
    })
    .map(({ name }) => selectPool(atHand, name));
}

function askPlan(app: App, target: Target): Promise<PreparedUpgrade> {
  const typed: Typed = {};
  return Steps.run(async (steps) => {
    const atHand = await readCluster(steps, app, target, 'Plan an upgrade', 'plan');
    const { engine, ref, context } = atHand;
    const title = `Plan an upgrade of ${context.cluster.name}`;
    const wanted = await steps.pick<UpgradeRequest>(
      [
        {
          label: 'The newest version',
          description: 'that the control plane allows',
          icon: 'versions',
          value: {},
        },
        { label: 'The latest node image', icon: 'file-binary', value: { image: true } },
      ],
      { title, prompt: 'Upgrade every pool that is behind to' },
    );
    const words = { title, proceed: 'Show the plan', typed };
    const request = await askSurge(steps, poolsBehind(atHand, wanted), wanted, words);
    // As a dry run it works on a read-only cluster, whose upgrade is then not offered.
    const options = { ...timingOptions(), dryRun: true };
    return steps.submit(() => prepareUpgrade(engine, { cluster: ref, request, options }, user));
  });
}

export async function planUpgrade(app: App, target: Target): Promise<void> {
  const prepared = await askPlan(app, target);
  const {
    engine,
    cluster: { ref },
  } = prepared;
  await app.documents.preview(`Upgrade plan for ${prepared.cluster.name}`, prepared.page);
  if (prepared.plans.length === 0) return;
  const offers = engine.services.readOnly(ref) === null ? [UPGRADE, EXPORT] : [EXPORT];
  const offer = async (): Promise<void> => {
    const chosen = await vscode.window.showInformationMessage(
      withoutLinks(`Plan: ${upgradeTitle(prepared)}.`),
      ...offers,
    );
    if (chosen === undefined) return;
    const run = await guarded(app.log, async () =>
      chosen === UPGRADE ? startUpgrade(prepared, user) : exportPlan(prepared).then(() => undefined),
    );
    // The plan stays on offer after an export, a declined confirmation or an error.
    await (run ? followRun(app, run) : offer());
  };
  offer().catch(app.report);
}
