import { basename } from 'node:path';
import * as vscode from 'vscode';
import type { Scenario } from '../../core/scenario/schema';
import { sameName, shortName } from '../../present/format';
import type { Engine } from '../../app/engine';
import { descriptorOf, referenceFrom } from '../../app/providers';
import { readScenario } from '../../app/scenario-files';
import { prepareRun, startRun } from '../../app/scenarios';
import type { App } from '../app';
import { pick } from '../input/ask';
import { user } from '../input/user';
import { refsOf, sandboxChoices } from '../input/places';
import { SCENARIO_FILES } from '../names';
import { isScenario } from '../scenarios/scenario-files';
import { timingOptions } from '../settings';
import type { Target } from '../target';
import { checkTrust, followRun } from './runs';

export { benchmarkCopy, newScenario } from './new-scenario';

async function chooseFile({ file }: Target, title: string): Promise<vscode.TextDocument> {
  if (file !== undefined) return vscode.workspace.openTextDocument(vscode.Uri.parse(file));
  const active = vscode.window.activeTextEditor?.document;
  if (active && isScenario(active)) return active;
  const found = await vscode.workspace.findFiles(SCENARIO_FILES, '**/node_modules/**', 500);
  const uri = await pick(
    found.map((value) => ({
      label: basename(value.path),
      description: vscode.workspace.asRelativePath(value),
      value,
    })),
    {
      title,
      prompt: 'Choose a scenario',
      whenEmpty: 'This workspace has no *.poolwatch.yaml file. Run "Poolwatch: New Scenario".',
    },
  );
  return vscode.workspace.openTextDocument(uri);
}

const partsOf = (scenario: Scenario) => [scenario, ...Object.values(scenario.variants ?? {})];

/**
 * A scenario that names a cluster of the running sandbox is meant for it. One that is sent to the sandbox and names a
 * real cluster is given a stand-in.
 */
async function engineFor(app: App, scenario: Scenario, target: Target): Promise<Engine> {
  const sandbox = target.sandbox ? await app.engines.of(true) : app.engines.sandbox;
  if (target.sandbox === false || !sandbox) return app.engines.real;
  const { clusters } = await app.clusters.sandboxClusters(sandbox);
  const names = clusters.flatMap((one) => [one.name, ...refsOf(one)]);
  const isSimulated = (cluster: string | undefined) => names.some((name) => sameName(name, cluster));
  const parts = partsOf(scenario);
  if (!target.sandbox) return app.engines.of(parts.some((part) => isSimulated(part?.cluster)));
  for (const part of parts) {
    if (part?.cluster === undefined || isSimulated(part.cluster)) continue;
    const all = await sandboxChoices(app, sandbox, 'create');
    const cloud = descriptorOf(referenceFrom(part.cluster) ?? '');
    const alike = all.filter(({ value }) => descriptorOf(value.ref) === cloud);
    const prompt = `Choose a simulated cluster to stand in for ${shortName(part.cluster)}`;
    part.cluster = (await pick(alike.length > 0 ? alike : all, { title: 'Run in the sandbox', prompt })).ref;
  }
  return sandbox;
}

/** Reads the text as the editor shows it, saved or not. A dry run works on a read-only cluster too. */
async function planFile(app: App, target: Target, title: string, dryRun = false) {
  checkTrust();
  const document = await chooseFile(target, title);
  const scenario = await readScenario(basename(document.uri.path), document.getText());
  return prepareRun(await engineFor(app, scenario, target), scenario, { ...timingOptions(), dryRun }, user);
}

export async function runScenario(app: App, target: Target): Promise<void> {
  await followRun(app, await startRun(await planFile(app, target, 'Run a scenario'), user));
}

export async function previewScenario(app: App, target: Target): Promise<void> {
  const { title, details } = (await planFile(app, target, 'Preview a scenario', true)).question;
  await app.documents.show(
    'Scenario preview',
    [title, '', ...details, '', 'This is a preview: nothing was changed.'],
    vscode.ViewColumn.Beside,
  );
}
