import * as vscode from 'vscode';
import { messageOf } from '../../app/errors';
import { notify } from '../notify';
import { setting } from '../settings';
import type { PanelTarget } from './contract';
import { pageHtml } from './page-html';
import { PANEL_COMMANDS, VIEW_TYPES, type OpenOptions, type PanelHost } from './panel-host';
import { Presenter, type Surface } from './presenter';
import { savedState } from './schemas';
import { startupEditor } from './startup-editor';

const FIRST_TITLES: Record<PanelTarget['view'], string> = {
  timing: 'Timing',
  run: 'Run',
  compare: 'Comparison',
  trend: 'Trend',
  startup: 'Start-up',
  fleet: 'Fleet',
};

function keyOf(target: PanelTarget): string {
  return JSON.stringify(target, Object.keys(target).sort());
}

/** The open panels, one for each target. */
export class PanelSet {
  private readonly panels = new Map<string, { panel: vscode.WebviewPanel; presenter: Presenter }>();
  private readonly bundle: vscode.Uri;

  constructor(private readonly host: PanelHost) {
    this.bundle = vscode.Uri.joinPath(host.extensionUri, 'dist', 'webview');
  }

  open(target: PanelTarget, { preserveFocus = false, beside = false }: OpenOptions): void {
    const known = this.panels.get(keyOf(target));
    if (known) {
      known.panel.reveal(undefined, preserveFocus);
      return known.presenter.reload();
    }
    const panel = vscode.window.createWebviewPanel(
      VIEW_TYPES[target.view],
      FIRST_TITLES[target.view],
      { viewColumn: beside ? vscode.ViewColumn.Beside : vscode.ViewColumn.Active, preserveFocus },
      { enableFindWidget: true },
    );
    this.adopt(panel, target);
  }

  /** A tab is restored only when it is first shown, by which time its target may have been opened anew. */
  restore(panel: vscode.WebviewPanel, state: unknown): void {
    const target = savedState.safeParse(state).data?.target;
    if (!target) return void panel.dispose();
    this.panels.get(keyOf(target))?.panel.dispose();
    this.adopt(panel, target);
  }

  /** Leaves the tabs, so that the editor can restore them. */
  dispose(): void {
    for (const { presenter } of this.panels.values()) presenter.setVisible(false);
  }

  private adopt(panel: vscode.WebviewPanel, target: PanelTarget): void {
    const { webview } = panel;
    const presenter = new Presenter(target, this.surfaceOf(panel));
    presenter.setVisible(panel.visible);
    this.panels.set(keyOf(target), { panel, presenter });
    const listeners = vscode.Disposable.from(
      webview.onDidReceiveMessage((message: unknown) => presenter.receive(message)),
      panel.onDidChangeViewState(() => presenter.setVisible(panel.visible)),
    );
    panel.onDidDispose(() => {
      listeners.dispose();
      presenter.close();
      this.panels.delete(keyOf(target));
    });
    const address = (file: string) => webview.asWebviewUri(vscode.Uri.joinPath(this.bundle, file)).toString();
    panel.iconPath = vscode.Uri.joinPath(this.host.extensionUri, 'media', 'icon.png');
    webview.options = { enableScripts: true, enableForms: false, localResourceRoots: [this.bundle] };
    webview.html = pageHtml({
      cspSource: webview.cspSource,
      script: address('panel.js'),
      style: address('panel.css'),
    });
  }

  private surfaceOf(panel: vscode.WebviewPanel): Surface {
    const { host } = this;
    const report = (error: unknown) => notify('Error', messageOf(error));
    return {
      engines: () => host.engines(),
      log: (line) => host.log(line),
      post: (message) => void panel.webview.postMessage(message),
      setTitle: (title) => void (panel.title = title),
      command: (command, subject) =>
        void vscode.commands.executeCommand(PANEL_COMMANDS[command], subject).then(undefined, report),
      copy: (text) => void vscode.env.clipboard.writeText(text).then(undefined, report),
      open: (target) => this.open(target, {}),
      startup: startupEditor,
      recorderFolders: () => setting('recorderFolders'),
      knownClusters: () => host.knownClusters(),
    };
  }
}
