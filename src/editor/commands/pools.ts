import type { ChangeOf, SurgeOptions } from '../../core/pools/change';
import { checked, ownSurge, surgeOptionsOf, upgradesOf, type PoolAtHand } from '../../app/drafts';
import { countOrPercent, strategy } from '../../app/input';
import type { App } from '../app';
import type { Choice } from '../input/ask';
import { fillIn, type Field, type Typed } from '../input/form';
import { chooseCluster, readPool } from '../input/places';
import { Steps } from '../input/steps';
import type { Target } from '../target';
import { dotted } from '../tooltip';
import { perform } from './perform';

export { create } from './create';

type Upgrade = ChangeOf<'upgrade'>;

const SURGE_FIELDS: Field<SurgeOptions>[] = [
  { key: 'maxSurge', label: 'Most extra nodes (surge)', example: '1 or 33%', parse: countOrPercent },
  { key: 'maxUnavailable', label: 'Most unavailable nodes', example: '0 or 10%', parse: countOrPercent },
  { key: 'strategy', label: 'Strategy', choices: ['surge', 'blue-green'], parse: strategy },
];

/** Asks for the surge options that every one of the pools takes, if there are any. */
export async function askSurge(
  steps: Steps,
  pools: PoolAtHand[],
  wanted: Omit<Upgrade, 'action' | 'pool'>,
  { typed, ...words }: { title: string; proceed: string; typed: Typed },
): Promise<typeof wanted> {
  const changeOf = ({ pool }: PoolAtHand, values: typeof wanted) =>
    ({ action: 'upgrade', pool: pool.name, ...values }) as const;
  const taken = pools.map((one) => surgeOptionsOf(one, changeOf(one, wanted)));
  const fields = SURGE_FIELDS.filter(({ key }) => taken.every((keys) => keys.includes(key)));
  if (fields.length === 0 || pools.length === 0) return wanted;
  const check = (values: typeof wanted) => pools.map((one) => checked(one, changeOf(one, values)));
  const [only] = pools.length === 1 ? pools : [];
  const own = only ? ownSurge(only, changeOf(only, wanted)) : {};
  const outcome = (values: typeof wanted) => (key: string) =>
    ({ ...own, ...values })[key as keyof SurgeOptions] ?? '';
  const form = { ...words, fields, check, outcome, source: "the pool's own" };
  return steps.ask((back) => fillIn(wanted, { ...form, back }, typed));
}

export function upgrade(app: App, target: Target): Promise<void> {
  const typed: Typed = {};
  return Steps.run(async (steps) => {
    const atHand = await readPool(steps, app, target, 'Upgrade', 'upgrade');
    const { pool, context } = atHand;
    const title = `Upgrade ${pool.name} in ${context.cluster.name}`;
    const { versions, image } = await steps.read('Reading the versions', (signal) =>
      upgradesOf(atHand, signal),
    );
    const choices: Choice<Pick<Upgrade, 'to' | 'image'>>[] = versions.map((to, index) => ({
      label: to,
      description: dotted(index === 0 && 'the newest allowed'),
      icon: 'versions',
      value: { to },
    }));
    if (image !== null) {
      choices.push({
        label: 'The latest node image',
        description: image,
        icon: 'file-binary',
        value: { image: true },
      });
    }
    const wanted = await steps.pick(choices, {
      title,
      prompt: `It runs ${pool.version ?? 'an unknown version'}. Upgrade it to`,
      whenEmpty: `${pool.name} already runs the newest version and node image that ${context.cluster.name} allows. Upgrade the control plane first.`,
    });
    const request = await askSurge(steps, [atHand], wanted, {
      title,
      proceed: `Upgrade ${pool.name}…`,
      typed,
    });
    await steps.submit(() => perform(app, atHand, { action: 'upgrade', pool: pool.name, ...request }));
  });
}

export async function deletePool(app: App, target: Target): Promise<void> {
  const atHand = await Steps.run((steps) => readPool(steps, app, target, 'Delete a pool', 'delete'));
  await perform(app, atHand, { action: 'delete', pool: atHand.pool.name });
}

export async function update(app: App, target: Target): Promise<void> {
  await perform(app, await chooseCluster(app, target, 'Update a cluster', 'update'), { action: 'update' });
}
