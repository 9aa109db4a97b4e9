import * as vscode from 'vscode';
import type { RunListing } from '../core/scenario/run-view';
import { messageOf } from '../app/errors';
import { ClustersTree } from './clusters/clusters-tree';
import { Scopes } from './clusters/scopes';
import { ReportDocuments } from './documents';
import { EditorAccount } from './account';
import { Engines } from '../app/engines';
import { notify } from './notify';
import { Activity } from '../app/live/activity';
import { HistoryTree } from './operations/history-tree';
import { Recordings } from '../app/recordings';
import { Resumer } from '../app/live/resumer';
import { announceDelays } from './operations/behind-notices';
import { StatusBar } from './operations/status-bar';
import { fitPalette } from './palette';
import type { Panels } from './panels/panels';
import { linkKey, Preferences } from './preferences';
import { EngineSettings, timingOptions } from './settings';
import type { Shared } from './shared';
import type { TreeSlot } from './tree-slot';
import { RECORDED_KEY } from './wake-up';

/** What activation has already made. */
export interface Shell {
  context: vscode.ExtensionContext;
  log: vscode.LogOutputChannel;
  panels: Panels;
  slots: { clusters: TreeSlot; operations: TreeSlot };
}

function offerToResume({ id, name }: RunListing): void {
  notify('Warning', `The run "${name}" was interrupted, and its pools may still exist.`, {
    'Resume…': ['resume', { id, run: true }],
    'Clean Up…': ['cleanup', { id, run: true }],
  });
}

/** Everything that needs the engine, wired by hand. Making it sends no request unless there is work to resume. */
export class App implements Shared {
  readonly log: vscode.LogOutputChannel;
  readonly panels: Panels;
  readonly settings = new EngineSettings();
  readonly documents = new ReportDocuments();
  readonly preferences: Preferences;
  readonly account: EditorAccount;
  readonly engines: Engines;
  readonly scopes: Scopes;
  readonly activity: Activity;
  readonly recordings: Recordings;
  readonly clusters: ClustersTree;
  readonly history: HistoryTree;

  private readonly warned = new Set<string>();
  private readonly resumer: Resumer;

  constructor({ context, log, panels, slots }: Shell) {
    const settings = () => this.settings.current();
    this.log = log;
    this.panels = panels;
    this.preferences = new Preferences(context.globalState, settings);
    this.account = new EditorAccount(this.preferences, settings);
    this.engines = new Engines({
      settings,
      account: this.account,
      log: (line) => log.info(line),
      warn: (line) => this.warnOnce(line),
      kubeChoice: (ref, sandbox) => {
        const linked = this.preferences.get('links')[linkKey(ref, sandbox)];
        return linked === undefined ? {} : { context: linked };
      },
    });
    this.scopes = new Scopes(this);
    this.activity = new Activity(this.engines, this.report);
    this.recordings = new Recordings(this.engines, {
      remembered: context.workspaceState.get(RECORDED_KEY, []),
      remember: (clusters) => context.workspaceState.update(RECORDED_KEY, clusters),
      options: timingOptions,
      warn: (line) => this.warn(line),
    });
    this.clusters = new ClustersTree(this, slots.clusters);
    this.history = new HistoryTree(this, slots.operations);
    this.resumer = new Resumer(this.engines, this.activity, { offer: offerToResume, report: this.report });
    fitPalette(this);
    context.subscriptions.push(
      this.documents,
      new StatusBar(this),
      announceDelays(this.activity),
      vscode.workspace.onDidChangeConfiguration((change) => {
        if (!change.affectsConfiguration('poolwatch') && !change.affectsConfiguration('http')) return;
        this.settings.invalidate();
        this.clusters.refresh();
      }),
    );
  }

  /** For work that nobody is waiting on. */
  readonly report = (error: unknown): void => this.warnOnce(messageOf(error));

  /** Lets go of everything, so that the next window carries it on. The cloud is not touched. */
  async suspend(): Promise<void> {
    this.resumer.dispose();
    this.clusters.dispose();
    this.activity.dispose();
    await Promise.allSettled(this.engines.all().map((engine) => this.activity.letGo(engine)));
    await this.recordings.suspend();
    await this.engines.stopSandbox();
  }

  private warnOnce(line: string): void {
    if (this.warned.has(line)) return;
    this.warned.add(line);
    this.warn(line);
  }

  private warn(line: string): void {
    this.log.warn(line);
    notify('Warning', line);
  }
}
