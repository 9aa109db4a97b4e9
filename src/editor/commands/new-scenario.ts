import { homedir } from 'node:os';
import * as vscode from 'vscode';
import { accepts, type PoolAtHand } from '../../app/drafts';
import { wholeNumber } from '../../app/input';
import {
  checkCopies,
  COPY_CHANGES,
  copyScenario,
  createOptionsOf,
  fewestNodes,
  newPoolVersions,
  outcomeOf,
  type CopyRequest,
} from '../../app/new-pools';
import { scenarioText, templatesFor } from '../../app/new-scenario';
import { prepareRun, startRun } from '../../app/scenarios';
import { optionText } from '../../present/new-pool';
import type { App } from '../app';
import { waiting } from '../input/ask';
import { readCluster, readPool } from '../input/places';
import { Steps } from '../input/steps';
import { user } from '../input/user';
import { timingOptions } from '../settings';
import type { Target } from '../target';
import { checkTrust, followRun } from './runs';

async function unusedName(folder: vscode.Uri, name: string): Promise<vscode.Uri> {
  for (let copy = 1; ; copy++) {
    const uri = vscode.Uri.joinPath(folder, `${name}${copy > 1 ? `-${copy}` : ''}.poolwatch.yaml`);
    const open = vscode.workspace.textDocuments.some((document) => document.uri.path === uri.path);
    if (!open && !(await vscode.workspace.fs.stat(uri).then(Boolean, () => false))) return uri;
  }
}

export async function newScenario(app: App, target: Target): Promise<void> {
  const title = 'New scenario';
  const { name, text } = await Steps.run(async (steps) => {
    const atHand = await readCluster(steps, app, target, title, 'create');
    const templates = await steps.read('Reading the versions', (signal) => templatesFor(atHand, signal));
    const template = await steps.pick(
      templates.map((value) => ({ label: value.label, detail: value.description, value })),
      { title, prompt: 'Choose a template' },
    );
    const fill = (signal: AbortSignal) => scenarioText(atHand, template, { ...timingOptions(), signal });
    return { name: template.id, text: await steps.submit(() => waiting('Checking the scenario', fill)) };
  });
  const folder = vscode.workspace.workspaceFolders?.[0]?.uri;
  const uri = folder
    ? await unusedName(folder, name)
    : await vscode.window.showSaveDialog({
        title,
        defaultUri: await unusedName(vscode.Uri.file(homedir()), name),
      });
  if (!uri) return;
  await vscode.workspace.fs.writeFile(uri, Buffer.from(text));
  await vscode.window.showTextDocument(uri, { preview: false });
}

/** The one thing to change, and its value. Only a copy that can be made, and that differs, gets past this. */
async function askDifference(
  steps: Steps,
  atHand: PoolAtHand,
  title: string,
  total: number,
): Promise<CopyRequest> {
  const { ref, pool } = atHand;
  const original = outcomeOf(atHand, { like: pool.name });
  const unfit = original.sizes ? ['size', 'zones'] : [];
  const { key, label, example } = await steps.pick(
    COPY_CHANGES.filter(({ key }) => createOptionsOf(atHand).includes(key) && !unfit.includes(key)).map(
      (value) => ({ label: value.label, description: optionText(original, value.key), value }),
    ),
    { title, step: [1, total], prompt: 'Choose the one thing to change' },
  );
  const now = optionText(original, key);
  const prompt = `${label} of the changed copy.${now && ` ${pool.name} has: ${now}.`}`;
  const question = { title, step: [2, total] as [number, number], prompt };
  const differing = (value: string) => {
    const request = { cluster: ref, pool: pool.name, key, value };
    checkCopies(atHand, request);
    return request;
  };
  if (key !== 'version') {
    const value = key === 'spot' ? optionText({ spot: !original.spot }, key) : undefined;
    return steps.type({ ...question, example, value }, differing);
  }
  const versions = await steps.read('Reading the versions', (signal) => newPoolVersions(atHand, signal));
  return steps.pick(
    versions
      .filter((version) => version !== pool.version && accepts(() => differing(version)))
      .map((version) => ({ label: version, value: differing(version) })),
    { ...question, whenEmpty: `A new pool can run no other version than ${pool.name}'s.` },
  );
}

export function benchmarkCopy(app: App, target: Target): Promise<void> {
  checkTrust();
  return Steps.run(async (steps) => {
    const atHand = await readPool(steps, app, target, 'Benchmark a copy', 'copy');
    const { engine, pool } = atHand;
    const title = `Benchmark a copy of ${pool.name}`;
    // A copy of several sizes takes no count: it has the pool's own.
    const total = fewestNodes(atHand, { like: pool.name }) === null ? 3 : 4;
    const copy = await askDifference(steps, atHand, title, total);
    const fewest = fewestNodes(atHand, ...checkCopies(atHand, copy));
    const count =
      fewest === null
        ? undefined
        : await steps.type(
            { title, step: [3, total], prompt: 'How many nodes in each copy?', value: String(fewest) },
            (text) => {
              const nodes = wholeNumber(1)(text);
              checkCopies(atHand, { ...copy, count: nodes });
              return nodes;
            },
          );
    const scenario = await steps.type(
      {
        title,
        step: [total, total],
        prompt: 'How many repetitions? Fewer than five are always inconclusive.',
        value: '10',
      },
      (text) => copyScenario({ ...copy, count, repeat: wholeNumber(1)(text) }),
    );
    const run = async () => startRun(await prepareRun(engine, scenario, timingOptions(), user), user);
    await followRun(app, await steps.submit(run));
  });
}
