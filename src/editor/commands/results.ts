import { homedir } from 'node:os';
import * as vscode from 'vscode';
import { invalid } from '../../app/errors';
import { EXPORT_FORMATS } from '../../app/export-formats';
import { fraction } from '../../app/input';
import { plural } from '../../present/format';
import type { App } from '../app';
import { pick, waiting, type Choice } from '../input/ask';
import { ENTRY_QUESTION, recentChoices, recentRuns, runChoice } from '../input/records';
import { Steps } from '../input/steps';
import { notify } from '../notify';
import type { Target } from '../target';

/** It brings the statistics and the reports, which no other command should wait for. */
const results = () => import('../../app/results');

/** Only on macOS can one dialog take both files and folders. */
const ON_DISK: Choice<{ folder: boolean }>[] = [
  {
    label: 'A results file…',
    description: 'of Poolwatch, Telescope or PerfKitBenchmarker',
    icon: 'file',
    value: { folder: false },
  },
  { label: 'A folder of results…', icon: 'folder', value: { folder: true } },
];

async function choosePaths(
  title: string,
  { folder, many }: { folder: boolean; many: boolean },
): Promise<[string, ...string[]]> {
  const kinds = { canSelectFiles: !folder, canSelectFolders: folder, canSelectMany: many };
  const [first, ...more] = (await vscode.window.showOpenDialog({ title, ...kinds })) ?? [];
  if (!first) throw new vscode.CancellationError();
  return [first.fsPath, ...more.map(({ fsPath }) => fsPath)];
}

const isVariantOf = (run: string, side: string) => side.startsWith(`${run}:`);

/** The sides that share no sample with the baseline. Of a given run, only its variants, and only against a variant. */
function candidatesFor(baseline: string, sides: Choice<string>[], run?: string): Choice<string>[] {
  const apart = sides.filter(
    ({ value }) => value !== baseline && !isVariantOf(value, baseline) && !isVariantOf(baseline, value),
  );
  if (run === undefined) return apart;
  const againstVariant = sides.some(({ value }) => isVariantOf(value, baseline));
  return againstVariant ? apart.filter(({ value }) => isVariantOf(run, value)) : [];
}

export async function compare(app: App, target: Target): Promise<void> {
  const runs = await recentRuns(app);
  const sides = runs.flatMap((run): Choice<string>[] => {
    const whole = { ...runChoice(run), value: run.id };
    return [
      whole,
      ...run.variants.map((variant) => ({
        ...whole,
        label: `${run.name}: ${variant}`,
        icon: 'git-branch',
        value: `${run.id}:${variant}`,
      })),
    ];
  });
  const title = 'Compare';
  const compared = await Steps.run(async (steps) => {
    async function side(step: number, prompt: string, among: Choice<string>[]): Promise<string> {
      const question = { title, step: [step, 3] as [number, number], prompt };
      const chosen = await steps.pick<string | { folder: boolean }>([...among, ...ON_DISK], question);
      if (typeof chosen === 'string') return chosen;
      const choose = () => choosePaths(prompt, { ...chosen, many: false });
      return (await steps.once(() => steps.submit(choose)))[0];
    }
    const others = sides.filter(({ value }) => value !== target.id);
    const baseline = await side(1, 'Choose the baseline', others);
    const candidates = candidatesFor(baseline, sides, target.id);
    const candidate =
      target.id !== undefined && candidates.length <= 1
        ? (candidates[0]?.value ?? target.id)
        : await side(2, 'Choose the candidate', candidates);
    const threshold = await steps.type(
      { title, step: [3, 3], prompt: 'The least change that matters.', value: '10%' },
      fraction,
    );
    return { baseline, candidate, threshold };
  });
  await app.panels.open({ view: 'compare', ...compared });
}

export async function exportEntry(app: App, target: Target): Promise<void> {
  const title = 'Export';
  const { id, format } = await Steps.run(async (steps) => ({
    id: target.id ?? (await steps.pick(() => recentChoices(app), { title, ...ENTRY_QUESTION })).id,
    format: await steps.pick(
      EXPORT_FORMATS.map((value) => ({ label: value.label, description: value.id, value })),
      { title, prompt: 'Choose a format' },
    ),
  }));
  const folder = vscode.workspace.workspaceFolders?.[0]?.uri ?? vscode.Uri.file(homedir());
  const uri = await vscode.window.showSaveDialog({
    title,
    defaultUri: vscode.Uri.joinPath(folder, `poolwatch-${id}.${format.extension.replace(/^\./, '')}`),
  });
  if (!uri) return;
  await (await results()).saveResults(app.engines.real, id, { format: format.id, path: uri.fsPath });
  await vscode.window.showTextDocument(uri);
}

export async function importFiles(app: App): Promise<void> {
  const title = 'Import results';
  const { folder } = await pick(ON_DISK, { title, prompt: 'Choose what to import' });
  const paths = await choosePaths(title, { folder, many: true });
  const { importResults } = await results();
  const { imported, skipped } = await waiting('Importing', () => importResults(app.engines.real, paths));
  if (imported + skipped === 0) throw invalid('Those files hold no operations.');
  app.history.reload();
  notify(
    'Information',
    `Imported ${plural(imported, 'operation')}${skipped > 0 ? `; ${skipped} already in the history` : ''}.`,
  );
}
