import { invalid } from '../../app/errors';
import { descriptorOf, referenceFrom, SCOPE_KINDS } from '../../app/providers';
import type { Cluster, ClusterRef, Scope } from '../../core/pools/cluster';
import { shortName } from '../../present/format';
import type { PoolAction } from '../../core/pools/pool';
import type { Engine } from '../../app/engine';
import {
  couldServe,
  isOwn,
  readCluster as read,
  selectPool,
  type ClusterAtHand,
  type Need,
  type PoolAtHand,
} from '../../app/drafts';
import { nameCluster } from '../../app/user';
import type { App } from '../app';
import { isInCloud, readOnlyLast, withoutRepeats } from '../clusters/scopes';
import { countsOf } from '../../present/pools';
import { isSandbox } from '../../app/engines';
import type { Target } from '../target';
import { dotted } from '../tooltip';
import { problemWith, type Choice } from './ask';
import { Steps } from './steps';
import { user } from './user';

/** With more scopes than this, the user picks one before its clusters are listed. */
export const SCOPES_LISTED_AT_ONCE = 4;

export interface ClusterChoice {
  engine: Engine;
  ref: ClusterRef;
}

function choiceOf(engine: Engine, ref: ClusterRef, icon = 'cloud'): Choice<ClusterChoice> {
  const sandbox = isSandbox(engine);
  return {
    label: shortName(ref),
    description: dotted(sandbox && 'sandbox', descriptorOf(ref)?.name, ref),
    icon: sandbox ? 'beaker' : icon,
    value: { engine, ref },
  };
}

/** Fails only if nothing at all could be listed. */
export async function clustersIn(app: App, scopes: Scope[]): Promise<Cluster[]> {
  const all = scopes.flatMap((scope) => {
    const also = SCOPE_KINDS.find(({ provider }) => provider === scope.provider)?.also ?? [];
    return [scope, ...also.map(({ id }) => ({ ...scope, provider: id }))];
  });
  const results = await Promise.allSettled(all.map((scope) => app.clusters.clustersOf(scope)));
  const found = results.flatMap((result) => (result.status === 'fulfilled' ? result.value : []));
  const failure = results.find((result) => result.status === 'rejected');
  if (found.length === 0 && failure && scopes.length === 1) throw failure.reason;
  return found.sort(readOnlyLast);
}

/** A cluster, and the Karpenter pools inside it. */
export const refsOf = ({ ref, nested }: Cluster) => (nested === null ? [ref] : [ref, nested]);

const NONE_FOR: Record<Exclude<Need, 'read'>, string> = {
  change: 'may be changed',
  create: 'is one where Poolwatch may create a pool',
  update: 'is one that Poolwatch may update',
  plan: 'has pools that Poolwatch can upgrade',
};

/** Those of the clusters, and of the references whose clusters are unread, that could serve. */
async function choicesAmong(
  engine: Engine,
  need: Need,
  clusters: Cluster[],
  pins: ClusterRef[] = [],
): Promise<Choice<ClusterChoice>[]> {
  const choices = [];
  for (const ref of new Set([...pins, ...clusters.flatMap(refsOf)])) {
    const cluster = clusters.find((one) => one.ref === ref);
    if (await couldServe(engine, ref, cluster, need))
      choices.push(choiceOf(engine, ref, pins.includes(ref) ? 'pinned' : 'cloud'));
  }
  return choices;
}

export async function sandboxChoices(
  app: App,
  sandbox: Engine,
  need: Need,
): Promise<Choice<ClusterChoice>[]> {
  return choicesAmong(sandbox, need, withoutRepeats((await app.clusters.sandboxClusters(sandbox)).clusters));
}

async function clusterChoices(app: App, need: Need): Promise<Choice<ClusterChoice | Scope>[]> {
  const { real, sandbox } = app.engines;
  const discovery = app.scopes.discover();
  if (!app.scopes.known().some(isInCloud)) await discovery;
  else discovery.catch(app.report);
  const scopes = app.scopes.known();
  const few = scopes.length <= SCOPES_LISTED_AT_ONCE;
  const listed = few ? await clustersIn(app, scopes).catch(() => []) : [];
  const pins = app.preferences.get('pins');
  const known = [...app.clusters.opened(), ...listed].sort(readOnlyLast);
  const choices = [
    ...(sandbox ? await sandboxChoices(app, sandbox, need) : []),
    ...(await choicesAmong(real, need, known, pins)),
    ...(few && listed.length > 0
      ? []
      : scopes.map((scope) => ({ label: scope.name, description: scope.id, icon: 'folder', value: scope }))),
  ];
  // With no cluster known, a reference can still be typed.
  if (choices.length > 0 || known.length + pins.length === 0 || need === 'read') return choices;
  throw invalid(`No cluster that Poolwatch knows ${NONE_FOR[need]}. Add another, or try the sandbox.`);
}

/** Offers only the clusters that could serve the need. */
export async function askCluster(
  steps: Steps,
  app: App,
  { cluster, sandbox }: Target,
  title: string,
  need: Need,
): Promise<ClusterChoice> {
  if (cluster !== undefined) {
    return steps.once(async () => {
      const engine = await app.engines.of(sandbox);
      return { engine, ref: await nameCluster(engine, cluster, purposeOf(need), user) };
    });
  }
  const { real } = app.engines;
  const chosen = await steps.pick(() => clusterChoices(app, need), {
    title,
    prompt: 'Choose a cluster, or paste its reference or resource ID',
    whenEmpty: 'No cluster is known yet. Paste a reference or resource ID, or sign in first',
    typed(text) {
      const ref = referenceFrom(text);
      return ref === null ? undefined : choiceOf(real, ref, 'edit');
    },
  });
  if ('engine' in chosen) return chosen;
  const none = need === 'read' ? 'clusters' : `cluster that ${NONE_FOR[need]}`;
  return steps.pick(async () => choicesAmong(real, need, await clustersIn(app, [chosen])), {
    title,
    prompt: 'Choose a cluster',
    whenEmpty: `${chosen.name} has no ${none}.`,
  });
}

const purposeOf = (need: Need) => (need === 'read' || need === 'plan' ? 'read' : 'change');

/** For a command that asks nothing else. */
export function chooseCluster(
  app: App,
  target: Target,
  title: string,
  need: Need = 'read',
): Promise<ClusterChoice> {
  return Steps.run((steps) => askCluster(steps, app, target, title, need));
}

export async function readCluster(
  steps: Steps,
  app: App,
  target: Target,
  title: string,
  need: Need,
): Promise<ClusterAtHand> {
  const { engine, ref } = await askCluster(steps, app, target, title, need);
  return steps.once(() => read(engine, ref, purposeOf(need), user));
}

const NEEDS: Partial<Record<PoolAction, Need>> = { copy: 'create', upgrade: 'create' };

/** With an action, only the pools that allow it are offered. A run's pools never are: they are the run's to change. */
export async function readPool(
  steps: Steps,
  app: App,
  target: Target,
  title: string,
  action?: PoolAction,
): Promise<PoolAtHand> {
  const atHand = await readCluster(steps, app, target, title, action ? (NEEDS[action] ?? 'change') : 'read');
  if (target.pool !== undefined) return selectPool(atHand, target.pool, action);
  const { cluster, pools } = atHand.context;
  const choices = pools
    .filter((pool) => isOwn(pool) && (action === undefined || pool.actions[action] === true))
    .map((pool) => ({
      label: pool.name,
      description: dotted(
        countsOf({ ...pool, ready: null }),
        pool.groups.map(({ size }) => size).join(', '),
        pool.version,
      ),
      icon: 'server',
      value: pool.name,
    }));
  const reason = action && pools.map(({ actions }) => actions[action]).find((one) => typeof one === 'string');
  const name = await steps.pick(choices, {
    title,
    prompt: `Choose a pool of ${cluster.name}`,
    whenEmpty: `${cluster.name} has no pool that this applies to. ${reason ?? ''}`.trim(),
  });
  return selectPool(atHand, name, action);
}

/** One of the pool's sizes: asked for only where it has several. */
export async function chooseSize(
  steps: Steps,
  { pool }: PoolAtHand,
  target: Target,
  title: string,
): Promise<string | undefined> {
  if (target.size !== undefined || pool.groups.length < 2) return target.size;
  const choices = pool.groups.map((group) => ({
    label: group.size,
    description: countsOf({ ...group, ready: null }),
    icon: 'chip',
    value: group.size,
  }));
  return steps.pick(choices, { title, prompt: `Choose a size of ${pool.name}` });
}

/** Offers those of the cluster's sizes that pass `check`, and takes any other that is typed and passes it. */
export function askSize(
  steps: Steps,
  { context }: ClusterAtHand,
  question: { title: string; step?: [number, number] },
  check: (size: string) => unknown,
): Promise<string> {
  const used = new Set(context.pools.flatMap(({ groups }) => groups.map(({ size }) => size)));
  const sizeChoice = (size: string) => ({
    label: size,
    problem: problemWith(() => check(size)),
    value: size,
  });
  return steps.pick(
    [...used]
      .map((size) => ({ ...sizeChoice(size), description: 'used in this cluster', icon: 'chip' }))
      .filter(({ problem }) => problem === undefined),
    {
      ...question,
      prompt: 'Choose a machine size, or type another',
      typed: (text) => (/\s/.test(text) ? undefined : { ...sizeChoice(text), icon: 'edit' }),
    },
  );
}
