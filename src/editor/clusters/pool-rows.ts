import type * as vscode from 'vscode';
import type { GroupOverview, PoolOverview } from '../../core/pools/overview';
import type { Bounds, NodeTemplate, Pool, PoolAction } from '../../core/pools/pool';
import { contextValueOf } from '../names';
import { dotted, iconOf, tooltipOf, type Block } from '../tooltip';
import type { Row } from '../row';
import type { PoolSource } from './pool-source';
import { memberRows } from './member-rows';
import {
  countsOf,
  hasSeveralSizes,
  healthWords,
  isFine,
  leftBehind,
  templateLines,
  unusual,
  versionText,
} from '../../present/pools';

/** The actions that the pool allows and that neither its cluster nor the user's settings forbid. */
export function allowed({ live, reading, pool }: PoolSource, among?: PoolAction[]): PoolAction[] {
  if (reading.cluster.readOnly !== null || live.engine.services.readOnly(reading.cluster.ref) !== null)
    return [];
  return (among ?? (Object.keys(pool.actions) as PoolAction[])).filter(
    (action) => pool.actions[action] === true,
  );
}

const boundsOf = (bounds: Bounds | null) => bounds && `autoscale ${bounds.min}–${bounds.max}`;

function badgeOf({ activity, state }: Pool, overview: PoolOverview): vscode.ThemeIcon {
  const { health, ready, desired } = overview;
  // A cloud counts a cancelled change as failed, but someone chose it.
  const cancelled = unusual(state) === 'cancelled';
  if (health.status === 'False' || (activity === 'failed' && !cancelled))
    return iconOf('error', 'list.errorForeground');
  if (activity === 'changing') return iconOf('sync~spin', 'charts.blue');
  if (
    cancelled ||
    (ready !== null && desired !== null && ready < desired) ||
    leftBehind(overview).length > 0 ||
    health.waitingFor !== undefined
  )
    return iconOf('warning', 'list.warningForeground');
  return isFine(health) ? iconOf('pass', 'testing.iconPassed') : iconOf('server');
}

function templateBlock(template: NodeTemplate | null): Block {
  return template && { heading: 'A new node would have', lines: templateLines(template) };
}

/** A tooltip is worth showing even when the machines or the size catalogue cannot be read. */
async function detailedOverview({ live, reading, pool }: PoolSource): Promise<PoolOverview> {
  await live.latestDetailsOf(reading, pool).catch(() => undefined);
  return live.overview(reading, pool);
}

async function poolTooltip(source: PoolSource): Promise<vscode.MarkdownString> {
  const { pool } = source;
  const { desired, actual, ready, running, health, healthChecks, template, machinesProblem } =
    await detailedOverview(source);
  return tooltipOf(
    pool.name,
    source.target.sandbox && 'In the sandbox: simulated, not real.',
    {
      facts: {
        Nodes: dotted(
          `${desired ?? 'unknown'} asked for`,
          actual !== null && `${actual} exist`,
          running != null && `${running} running`,
          ready !== null && `${ready} Ready`,
        ),
        Machines: machinesProblem,
        Size: pool.groups.map(({ size }) => size).join(', '),
        Kind: dotted(
          pool.system && 'system',
          pool.spot && 'spot',
          pool.orchestration,
          pool.os,
          boundsOf(pool.autoscale) ?? (pool.limits && `limits ${pool.limits.min}–${pool.limits.max}`),
        ),
        Zones: pool.zones.join(', '),
        Kubernetes: pool.version,
        Image: pool.image,
        State: dotted(unusual(pool.state), pool.stateMessage),
        Health: dotted(healthWords(health), health.message ?? health.reason),
      },
    },
    { heading: 'What to check', lines: healthChecks },
    templateBlock(template),
    {
      heading: 'Not possible here',
      lines: [...new Set(Object.values(pool.actions).filter((reason) => reason !== true))],
    },
  );
}

function groupRow(source: PoolSource, group: GroupOverview): Row {
  const { size } = group;
  return {
    key: `size ${size.toLowerCase()}`,
    target: { ...source.target, size },
    item: () => ({
      label: size,
      description: dotted(countsOf(group), boundsOf(group.autoscale)),
      iconPath: iconOf('chip'),
      contextValue: contextValueOf(allowed(source, ['scale', 'autoscale', 'remove-size'])),
    }),
    async tooltip() {
      const { groups } = await detailedOverview(source);
      const { desired, actual, ready, template } = groups.find((other) => other.size === size) ?? group;
      return tooltipOf(
        size,
        { facts: { 'Asked for': desired, Exist: actual, Ready: ready } },
        templateBlock(template),
      );
    },
    children: () => memberRows(source, allowed(source, ['remove-machines']), size),
  };
}

export function poolRow(of: PoolSource): Row {
  const { live, reading, pool } = of;
  const source = { ...of, target: { ...of.target, pool: pool.name } };
  // A scale set's row counts its instances, which only their list tells.
  if (pool.orchestration) void detailedOverview(source);
  const overview = live.overview(reading, pool);
  const empty = (overview.actual ?? overview.desired) === 0;
  const actions = allowed(source).filter((action) => !(empty && action === 'remove-machines'));
  return {
    key: `pool ${pool.name}`,
    target: source.target,
    item: () => ({
      label: pool.name,
      description: dotted(
        countsOf(overview),
        ...leftBehind(overview),
        overview.health.status === 'False'
          ? 'unhealthy'
          : !isFine(overview.health) && healthWords(overview.health),
        unusual(pool.state),
        overview.machinesProblem !== null && 'machines unknown',
        boundsOf(pool.autoscale),
        versionText(overview) ?? pool.orchestration,
      ),
      iconPath: badgeOf(pool, overview),
      contextValue: contextValueOf(['pool', pool.activity === 'changing' && 'changing', ...actions]),
    }),
    stamp: JSON.stringify([
      overview.health,
      overview.machinesProblem,
      pool.stateMessage,
      pool.configuration,
      pool.actions,
    ]),
    tooltip: () => poolTooltip(source),
    children: () =>
      hasSeveralSizes(pool)
        ? overview.groups.map((group) => groupRow(source, group))
        : memberRows(source, allowed(source, ['remove-machines'])),
  };
}
