export interface TemplateValues {
  cluster: string;
  /** A machine size of that cluster's cloud, and a second one to set against it. */
  size?: string;
  otherSize?: string;
  /** Nodes in a new pool. Where counts must divide among zones, give the number of zones. */
  count?: number;
  /** A pool to copy, where the cloud's defaults are not enough to make one. */
  like?: string;
  /** Fewer pools than the template's own, where the cluster has no room for those. */
  pools?: number;
}

export interface Template {
  id: string;
  label: string;
  description: string;
  /** How many pools it makes, where that is several. */
  pools?: number;
  /** It creates its pools one minor version back. */
  upgrades?: true;
  /** It needs two sizes, or else two minor versions. */
  varies?: true;
  text(values: TemplateValues): string;
}

/** Quoted where YAML would read it as something else. */
function scalar(text: string): string {
  return /^[a-z][\w./:-]*[\w]$/i.test(text) ? text : JSON.stringify(text);
}

function create({ size, like, count = 1 }: TemplateValues, more = ''): string {
  return `create: { ${like ? `like: ${scalar(like)}, ` : ''}count: ${count}${size ? `, size: ${scalar(size)}` : ''}${more} }`;
}

function template(about: Omit<Template, 'text'>, body: (values: TemplateValues) => string[]): Template {
  const text = (values: TemplateValues) =>
    [`# ${about.description}`, `cluster: ${scalar(values.cluster)}`, ...body(values), ''].join('\n');
  return { ...about, text };
}

const upgrading = (values: TemplateValues) => [
  'steps:',
  `  - ${create(values, ', version: initial')}`,
  '  - upgrade: { to: target }',
  '  - delete',
];

export const TEMPLATES: Template[] = [
  template(
    {
      id: 'lifecycle',
      label: 'Lifecycle',
      description: 'Create a pool, scale it up and down, and delete it.',
    },
    ({ count = 1, ...values }) => [
      'repeat: 1 # a comparison needs 5 or more',
      'steps:',
      `  - ${create({ ...values, count })}`,
      `  - scale: { count: ${count * 3}, budget: 15m }`,
      `  - scale: { count: ${count} }`,
      '  - delete',
    ],
  ),
  template(
    {
      id: 'concurrent',
      label: 'Concurrent operations',
      description: 'Create, upgrade and delete several pools at once.',
      pools: 5,
      upgrades: true,
    },
    (values) => [`pools: ${values.pools ?? 5}`, ...upgrading(values)],
  ),
  template(
    {
      id: 'overlap',
      label: 'Update during a create',
      description: 'Update the cluster while a pool is created.',
    },
    (values) => ['steps:', '  - together:', `      - ${create(values)}`, '      - update', '  - delete'],
  ),
  template(
    {
      id: 'hundred-pools',
      label: '100 pools',
      description: 'Create, upgrade and delete up to a hundred pools.',
      pools: 99,
      upgrades: true,
    },
    (values) => [
      `pools: ${values.pools ?? 99} # the cluster's limits and the quota must have room for them`,
      'concurrency: 50',
      ...upgrading(values),
    ],
  ),
  template(
    {
      id: 'a-against-b',
      label: 'A against B',
      description: 'Time two kinds of pool, interleaved, and compare them.',
      varies: true,
    },
    ({ size, otherSize, ...values }) => [
      'repeat: 10',
      'variants:',
      ...(size && otherSize
        ? [`  a: { size: ${scalar(size)} }`, `  b: { size: ${scalar(otherSize)} }`]
        : ['  a: { version: initial }', '  b: { version: target }']),
      'steps:',
      `  - ${create({ ...values, size: otherSize ? undefined : size })}`,
      '  - delete',
    ],
  ),
];
