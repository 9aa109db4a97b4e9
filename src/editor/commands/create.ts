import type { CreateOptions } from '../../core/pools/change';
import type { ClusterAtHand } from '../../app/drafts';
import { assignments, bounds, commaList, pairs, sizeCounts, wholeNumber, word } from '../../app/input';
import {
  checkNewPool,
  checkPoolName,
  copyablePools,
  createOptionsOf,
  fewestNodes,
  isPossible,
  outcomeOf,
} from '../../app/new-pools';
import { optionText } from '../../present/new-pool';
import { countsOf } from '../../present/pools';
import type { App } from '../app';
import { fillIn, type Field, type Typed } from '../input/form';
import { askSize, readCluster } from '../input/places';
import { Steps } from '../input/steps';
import type { Target } from '../target';
import { dotted } from '../tooltip';
import { perform } from './perform';

const CREATE_FIELDS: Field<CreateOptions>[] = [
  { key: 'count', label: 'Node count', parse: wholeNumber(0) },
  { key: 'size', label: 'Machine size', parse: word },
  {
    key: 'sizes',
    label: 'Several sizes, in place of one count and size',
    example: 'SIZE=2, OTHER_SIZE=1',
    parse: sizeCounts,
  },
  { key: 'autoscale', label: 'Minimum and maximum', example: '1-10', parse: bounds },
  { key: 'zones', label: 'Zones', example: 'With commas between', parse: commaList },
  { key: 'spot', label: 'Spot machines' },
  { key: 'system', label: 'System pool' },
  { key: 'version', label: 'Kubernetes version', example: '1.33, initial or target', parse: word },
  { key: 'osSku', label: 'OS SKU or image type', parse: word },
  { key: 'diskGiB', label: 'OS disk in GiB', parse: wholeNumber(1) },
  { key: 'maxPods', label: 'Most pods on a node', parse: wholeNumber(1) },
  { key: 'labels', label: 'Node labels', example: 'team=web, tier=batch', parse: pairs },
  { key: 'taints', label: 'Taints', example: 'dedicated=batch:NoSchedule', parse: commaList },
  { key: 'tags', label: 'Cloud tags', example: 'owner=platform', parse: pairs },
  {
    key: 'set',
    label: 'Other fields of the request',
    example: 'path.to.field=value; other.field=[1, 2]',
    parse: assignments,
  },
];

const settled = (options: CreateOptions): CreateOptions =>
  options.sizes ? { ...options, count: undefined, size: undefined } : options;

/** What the pool starts from, and its size and count. A copy of several sizes takes no count. */
async function askBasics(steps: Steps, atHand: ClusterAtHand, title: string): Promise<CreateOptions> {
  // Defaults that break a rule are mended in the form, so nothing is refused for them before it.
  const plain = isPossible(atHand, {});
  const like = await steps.pick<string | undefined>(
    [
      {
        label: 'The defaults',
        description: plain ? 'then choose a size' : 'which need further fields here',
        icon: 'new-file',
        value: undefined,
      },
      ...copyablePools(atHand).map((pool) => ({
        label: `Like ${pool.name}`,
        description: dotted(
          countsOf({ ...pool, ready: null }),
          pool.groups.map(({ size }) => size).join(', '),
        ),
        icon: 'copy',
        value: pool.name,
      })),
    ],
    { title, step: [2, 3], prompt: 'Start from' },
  );
  const checkSize = (size: string) => plain && checkNewPool(atHand, { size });
  const size =
    like === undefined ? await askSize(steps, atHand, { title, step: [2, 3] }, checkSize) : undefined;
  const draft = { like, size };
  const fewest = fewestNodes(atHand, draft);
  if (fewest === null && isPossible(atHand, draft)) return draft;
  const count = await steps.type(
    { title, step: [3, 3], prompt: 'How many nodes in total?', value: String(fewest ?? 1) },
    (text) => {
      const nodes = wholeNumber(0)(text);
      if (fewest !== null) checkNewPool(atHand, { ...draft, count: nodes });
      return nodes;
    },
  );
  return { ...draft, count };
}

export function create(app: App, target: Target): Promise<void> {
  const typed: Typed = {};
  return Steps.run(async (steps) => {
    const atHand = await readCluster(steps, app, target, 'Create a pool', 'create');
    const offered = createOptionsOf(atHand);
    const title = `Create a pool in ${atHand.context.cluster.name}`;
    const pool = await steps.type(
      { title, step: [1, 3], prompt: 'Name the new pool.', example: 'Pool name' },
      (name) => {
        checkPoolName(atHand, name);
        return name;
      },
    );
    const { like, ...basics } = await askBasics(steps, atHand, title);
    await steps.once(() => {
      Object.assign(typed, { count: optionText(basics, 'count'), size: optionText(basics, 'size') });
      return Promise.resolve();
    });
    const unfit: string[] = basics.count === undefined ? ['count', 'size', 'zones'] : [];
    const form = {
      title,
      proceed: `Create ${pool}…`,
      fields: CREATE_FIELDS.filter(({ key }) => offered.includes(key) && !unfit.includes(key)),
      source: like === undefined ? 'default' : 'inherited',
      check: (values: CreateOptions) => checkNewPool(atHand, { ...settled(values), pool }),
      outcome(values: CreateOptions) {
        const outcome = outcomeOf(atHand, settled(values));
        return (key: keyof CreateOptions) => optionText(outcome, key);
      },
    };
    const options = await steps.ask((back) => fillIn({ like }, { ...form, back }, typed));
    await steps.submit(() => perform(app, atHand, { action: 'create', pool, ...settled(options) }));
  });
}
