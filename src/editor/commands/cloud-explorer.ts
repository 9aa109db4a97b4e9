import * as vscode from 'vscode';
import { z } from 'zod';
import { invalid } from '../../app/errors';
import { referenceFromCloudExplorer } from '../../app/providers';
import { shortName } from '../../present/format';
import type { App } from '../app';
import { isSandbox } from '../../app/engines';
import { couldServe, type Need } from '../../app/drafts';
import type { Choice } from '../input/ask';
import { readCluster } from '../input/places';
import { Steps } from '../input/steps';
import type { CommandName } from '../names';
import { execute } from '../notify';
import type { Target } from '../target';

/** A cloud extension's rows are in the Kubernetes extension's Cloud Explorer, whose API unwraps them. */
const KUBERNETES_EXTENSION = 'ms-kubernetes-tools.vscode-kubernetes-tools';

interface ApiBroker {
  get(component: 'cloudexplorer', version: 'v1'): { api?: { resolveCommandTarget(row: unknown): unknown } };
}

const cloudRow = z.object({ cloudResource: z.record(z.string(), z.unknown()) });

const OPERATIONS: Choice<CommandName>[] = [
  { label: 'Scale a pool', icon: 'unfold', value: 'scale' },
  { label: 'Create a pool', icon: 'add', value: 'create' },
  { label: 'Upgrade a pool', icon: 'versions', value: 'upgrade' },
  { label: 'Delete a pool', icon: 'trash', value: 'delete' },
  { label: 'Attach to a running operation', icon: 'plug', value: 'attach' },
  { label: 'Record the changes that others make', icon: 'record', value: 'startRecording' },
  { label: 'Pin the cluster in Poolwatch', icon: 'pin', value: 'pin' },
];

export function isCloudExplorerRow(argument: unknown): boolean {
  return typeof argument === 'object' && argument !== null && 'nodeType' in argument;
}

export async function targetOfCloudExplorerRow(row: unknown): Promise<Target> {
  const broker = await vscode.extensions.getExtension<ApiBroker>(KUBERNETES_EXTENSION)?.activate();
  const { data } = cloudRow.safeParse(broker?.get('cloudexplorer', 'v1').api?.resolveCommandTarget(row));
  const cluster = data && referenceFromCloudExplorer(data.cloudResource);
  if (!cluster)
    throw invalid('That row is not a cluster that Poolwatch knows. Use the Poolwatch view instead.');
  return { cluster };
}

export async function timeOperation(app: App, target: Target): Promise<void> {
  const { engine, ref, command } = await Steps.run(async (steps) => {
    const atHand = await readCluster(steps, app, target, 'Time an operation', 'read');
    const { cluster, pools } = atHand.context;
    const may = (need: Need) => couldServe(atHand.engine, atHand.ref, cluster, need);
    const [changes, creates] = [await may('change'), await may('create')];
    const possible = ({ value }: Choice<CommandName>) =>
      value === 'scale' || value === 'upgrade' || value === 'delete'
        ? changes && pools.some(({ actions }) => actions[value] === true)
        : value !== 'create' || creates;
    const title = `Time an operation on ${shortName(atHand.ref)}`;
    const prompt = 'Choose what to time';
    return { ...atHand, command: await steps.pick(OPERATIONS.filter(possible), { title, prompt }) };
  });
  await execute(command, { cluster: ref, sandbox: isSandbox(engine) });
}
