import type { PoolOverview } from '../../core/pools/overview';
import type { Bounds, Health, Machine } from '../../core/pools/pool';
import { fields, table } from '../terminal/table';
import { bold, dim, paragraph, toned, type Line } from '../terminal/text';
import { healthWords, isFine, leftBehind, templateLines, unusual, versionText } from '../../present/pools';

interface Row extends Pick<PoolOverview, 'desired' | 'actual' | 'ready' | 'autoscale'> {
  size: string | null;
  /** Absent on the row of one size within a pool. */
  pool?: PoolOverview;
}

function healthOf(health: Health): Line | null {
  const words = healthWords(health);
  return words && toned(isFine(health) ? 'good' : health.status === 'False' ? 'bad' : 'warn', words);
}

const boundsOf = (bounds: Bounds | null) => bounds && `${bounds.min}-${bounds.max}`;

function rowsOf(pool: PoolOverview): Row[] {
  if (pool.groups.length > 1) return [{ ...pool, size: `${pool.groups.length} sizes`, pool }, ...pool.groups];
  return [{ ...pool, size: pool.groups[0]?.size ?? null, pool }];
}

function readyOf({ ready, desired, actual }: Row): Line | null {
  if (ready === null) return null;
  const wanted = desired ?? actual;
  return toned(wanted !== null && ready < wanted ? 'warn' : 'plain', `${ready}/${wanted ?? '?'}`);
}

function remarksOn(pool: PoolOverview, width: number): Line[] {
  const { name, health, healthChecks, stateMessage } = pool;
  const templates = pool.template ? [pool.template] : pool.groups.flatMap(({ template }) => template ?? []);
  const cause = [health.reason, health.message].filter(Boolean).join(': ');
  const remarks: (Line | null)[] = [
    leftBehind(pool).length > 0
      ? [bold(name), ' has nodes that need attention: ', toned('warn', leftBehind(pool).join(', ')), '.']
      : null,
    stateMessage && [bold(name), `: ${stateMessage}`],
    health.status === 'False'
      ? [bold(name), toned('bad', ' cannot register nodes'), ` (${cause}). Check:`]
      : null,
    health.waitingFor === undefined
      ? null
      : [
          bold(name),
          toned('warn', ' has nodes that registered but are not Ready'),
          `: ${health.message ?? ''}`,
        ],
  ];
  return [
    ...remarks.flatMap((remark) => (remark ? paragraph(remark, width) : [])),
    ...healthChecks.flatMap((check) => paragraph(check, width, '  - ')),
    ...templates.flatMap((template) =>
      paragraph([bold(name), ` would start from zero with ${templateLines(template).join('; ')}`], width),
    ),
  ];
}

export function drawPools(pools: PoolOverview[], width: number): Line[] {
  const rows = pools.flatMap(rowsOf);
  const scaleSets = pools.some(({ orchestration }) => orchestration !== undefined);
  const remarks = pools.flatMap((pool) => remarksOn(pool, width));
  const lines = table<Row>(
    [
      { title: 'Pool', cell: ({ pool }) => (pool ? bold(pool.name) : dim('  └')) },
      { title: 'Size', cell: ({ size }) => size },
      { title: 'Desired', cell: ({ desired }) => desired, align: 'right' },
      { title: 'Actual', cell: ({ actual }) => actual, align: 'right' },
      { title: 'Ready', cell: readyOf, align: 'right' },
      { title: 'Health', cell: ({ pool }) => (pool ? healthOf(pool.health) : '') },
      scaleSets
        ? { title: 'Running', cell: ({ pool }) => pool?.running ?? null, align: 'right', optional: true }
        : { title: 'Autoscale', cell: ({ autoscale }) => boundsOf(autoscale), optional: true },
      ...(pools.some(({ limits }) => limits)
        ? [
            {
              title: 'Limits',
              cell: ({ pool }: Row) => boundsOf(pool?.limits ?? null),
              optional: true as const,
            },
          ]
        : []),
      { title: 'State', cell: ({ pool }) => unusual(pool?.state) ?? '', optional: true },
      scaleSets
        ? { title: 'Mode', cell: ({ pool }) => pool?.orchestration ?? null, optional: true }
        : { title: 'Version', cell: ({ pool }) => (pool ? versionText(pool) : ''), optional: true },
    ],
    rows,
    width,
  );
  return remarks.length > 0 ? [...lines, '', ...remarks] : lines;
}

/** What the cloud's own statuses add to the machine's condition. */
function otherStatuses({ condition, provisioning, power }: Machine): string {
  const words = new Set([provisioning, power].flatMap((status) => unusual(status) ?? []));
  return [...words].filter((word) => word !== condition).join(', ');
}

function drawMachines(machines: Machine[], width: number): Line[] {
  const toneOf = ({ condition }: Machine) =>
    condition === 'running' ? 'good' : condition === 'failed' ? 'bad' : 'warn';
  return table(
    [
      { title: 'Machine', cell: ({ name }) => name },
      {
        title: 'Condition',
        cell: (machine) =>
          machine.condition === 'unknown' ? null : toned(toneOf(machine), machine.condition),
      },
      { title: 'Cloud says', cell: otherStatuses, optional: true },
      { title: 'Size', cell: ({ size }) => size, optional: true },
    ],
    machines,
    width,
  );
}

/** What is shown of a pool that was asked for by name. */
export function drawPoolDetails(pool: PoolOverview, width: number): Line[] {
  const kinds = [pool.system && 'system', pool.spot && 'spot', pool.orchestration].filter(Boolean);
  const about = fields(
    [
      ['Cluster', pool.cluster],
      ['Kind', kinds.join(', ') || null],
      ['State', unusual(pool.state)],
      ['Autoscale', boundsOf(pool.autoscale)],
      ...(pool.limits ? [['Limits', boundsOf(pool.limits)] satisfies [string, unknown]] : []),
      ['Version', versionText(pool)],
      ['Image', pool.image],
      ['Zones', pool.zones.join(', ') || null],
    ],
    width,
  );
  return ['', ...about, ...(pool.machines?.length ? ['', ...drawMachines(pool.machines, width)] : [])];
}
