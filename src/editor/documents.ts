import * as vscode from 'vscode';

const SCHEME = 'poolwatch';

/** Shows reports as read-only plain text, which can be searched, copied and read aloud. */
export class ReportDocuments implements vscode.Disposable {
  private readonly texts = new Map<string, string>();
  private readonly changed = new vscode.EventEmitter<vscode.Uri>();
  private readonly registration = vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
    onDidChange: this.changed.event,
    provideTextDocumentContent: ({ path }) =>
      this.texts.get(path) ?? 'Run the command again to renew this report.',
  });

  async show(title: string, lines: string[], viewColumn?: vscode.ViewColumn): Promise<void> {
    const uri = vscode.Uri.from({ scheme: SCHEME, path: `/${title.replace(/[\\/]/g, ' ')}.txt` });
    this.texts.set(uri.path, `${lines.join('\n')}\n`);
    this.changed.fire(uri);
    await vscode.window.showTextDocument(uri, { viewColumn });
  }

  dispose(): void {
    this.registration.dispose();
    this.changed.dispose();
  }
}
