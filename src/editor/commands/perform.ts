import * as vscode from 'vscode';
import type { Running } from '../../core/operation/operations';
import type { PlanOptions } from '../../core/operation/plan/plan';
import type { Change } from '../../core/pools/change';
import { briefOf } from '../../present/brief';
import { verdictOf } from '../../present/verdict';
import { FORCE_VERB, forcibleRefusal, planChange, startChange } from '../../app/changes';
import type { App } from '../app';
import { guarded } from '../boundary';
import type { ClusterChoice } from '../input/places';
import { user } from '../input/user';
import { notify, toast } from '../notify';
import { causesOf } from '../operations/wording';
import { setting, timingOptions } from '../settings';
import type { Target } from '../target';
import { titleOf } from '../../present/title';

/** The way of every change: plan, confirm, start, show. */
export async function perform(
  app: App,
  choice: ClusterChoice,
  change: Change,
  options: PlanOptions = {},
): Promise<void> {
  const { engine, ref } = choice;
  const plan = await planChange(
    engine,
    { cluster: ref, change, options: { ...timingOptions(), ...options } },
    user,
  );
  const running = await startChange(engine, plan, user);
  running.done
    .then(async (record) => {
      const refusal = forcibleRefusal(record);
      if (refusal !== null && (await toast('Warning', refusal, FORCE_VERB)))
        await guarded(app.log, () => perform(app, choice, change, { ...options, force: true }));
    })
    .catch(app.report);
  await follow(app, running);
}

/** Opens the timing panel, and announces the end if that is then out of sight. */
export async function follow(app: App, { id, done }: Running): Promise<void> {
  done
    .then((record) => {
      const [title, verdict] = [titleOf(record), [verdictOf(record), ...causesOf(record)].join(' ')];
      app.log.info(`${title} on ${record.cluster}, ${record.outcome}: ${verdict}`);
      if (record.outcome !== 'interrupted')
        announceEnd(
          { title, sentence: verdict, failed: record.outcome === 'failed', sandbox: record.sandbox },
          { id },
        );
    })
    .catch(app.report);
  await app.panels.open({ view: 'timing', id });
}

export function announceEnd(
  {
    title,
    sentence,
    failed,
    sandbox,
  }: { title: string; sentence: string; failed: boolean; sandbox: boolean },
  target: Target,
): void {
  const wanted = setting('notifications');
  const inSight = vscode.window.tabGroups.all.some(
    ({ activeTab }) => activeTab?.input instanceof vscode.TabInputWebview && activeTab.label.includes(title),
  );
  if (inSight || wanted === 'off' || (wanted === 'failures' && !failed)) return;
  // The panel has the rest.
  notify(failed ? 'Error' : 'Information', briefOf(`${title}${sandbox ? ' (sandbox)' : ''} · ${sentence}`), {
    Show: ['showOperation', target],
  });
}
