import { descriptorOf, isCloudCluster, isContext, NESTED_POOLS } from '../../app/providers';
import type { Cluster, ClusterRef } from '../../core/pools/cluster';
import { sameName } from '../../present/format';
import type { Engine } from '../../app/engine';
import type { Recordings } from '../../app/recordings';
import type { Shared } from '../shared';
import { isSandbox } from '../../app/engines';
import { contextValueOf, qualified } from '../names';
import { linkKey } from '../preferences';
import type { Target } from '../target';
import { dotted, iconOf, tooltipOf } from '../tooltip';
import { actionRow, noteRow, problemRow, type Row } from '../row';
import type { LiveCluster } from '../../app/live/live-cluster';
import { poolRow } from './pool-rows';
import { unusual } from '../../present/pools';

export type ClusterPlace = 'listed' | 'pinned' | 'sandbox' | 'nested';

interface ClusterSource {
  engine: Engine;
  ref: ClusterRef;
  name: string;
  place: ClusterPlace;
  /** The kubeconfig's current context. */
  current: boolean;
  /** As last read or listed. A pinned cluster is unknown until it is opened. */
  known(): Cluster | undefined;
  open(path: string): LiveCluster;
  nested(ref: ClusterRef): Row;
}

const ICONS: Record<ClusterPlace, string> = {
  listed: 'cloud',
  sandbox: 'cloud',
  pinned: 'pinned',
  nested: 'rocket',
};

export function clusterRow(app: Shared & { recordings: Recordings }, source: ClusterSource): Row {
  const { engine, ref, place } = source;
  const target = { cluster: ref, sandbox: isSandbox(engine) };
  const noun = descriptorOf(ref)?.name;
  const label = place === 'nested' ? NESTED_POOLS : source.name;
  const context = () => app.preferences.get('links')[linkKey(ref, target.sandbox)];
  // A group of scale sets has no nodes to look back at until a context is linked.
  const looksBack = place !== 'nested' && (isContext(ref) || isCloudCluster(ref));
  return {
    key: `${place} ${ref}`,
    target,
    expandsOnClick: looksBack,
    async item() {
      const cluster = source.known();
      const locked = engine.services.readOnly(ref) !== null;
      const recording = app.recordings.has(target);
      const pinned = app.preferences.get('pins').some((pin) => sameName(pin, ref));
      const creates =
        !locked &&
        cluster?.readOnly === null &&
        (await engine.services.provider(ref)).createOptions !== undefined;
      return {
        label,
        description: dotted(
          recording && 'recording',
          source.current && 'current',
          place !== 'listed' && place !== 'nested' && noun,
          place !== 'nested' && cluster?.version,
          cluster?.region,
          unusual(cluster?.state),
          (locked || Boolean(cluster?.readOnly)) && 'read-only',
        ),
        iconPath: recording ? iconOf('record', 'charts.red') : iconOf(ICONS[place]),
        command: looksBack
          ? { title: 'Show Node Start-up', command: qualified('showStartup'), arguments: [target] }
          : undefined,
        contextValue: contextValueOf([
          'cluster',
          creates && 'create',
          !locked && cluster?.updatable && 'update',
          cluster?.updatable && cluster.readOnly === null && 'upgradable',
          recording ? 'recording' : 'recordable',
          !isContext(ref) && 'linkable',
          !target.sandbox && (pinned ? 'pinned' : 'pinnable'),
        ]),
      };
    },
    stamp: context(),
    tooltip() {
      const cluster = source.known();
      return tooltipOf(
        label,
        target.sandbox && 'In the sandbox: simulated, not real.',
        {
          facts: {
            Reference: ref,
            Region: cluster?.region,
            Kubernetes: cluster?.version,
            State: unusual(cluster?.state),
            'Linked context': context(),
          },
        },
        engine.services.readOnly(ref) ?? cluster?.readOnly,
      );
    },
    async children(path) {
      const live = source.open(path);
      await live.load();
      return childrenOf(live, target, source);
    },
  };
}

function childrenOf(live: LiveCluster, target: Target, source: ClusterSource): Row[] {
  const { reading, problem, watches } = live;
  if (!reading) return [problemRow('cluster', problem, '', target)];
  const { cluster, pools } = reading;
  const rows = pools.map((pool) => poolRow({ live, reading, pool, target }));
  if (pools.length === 0) rows.push(noteRow(cluster.readOnly ?? 'No pools'));
  if (cluster.nested !== null) rows.push(source.nested(cluster.nested));
  if (problem !== undefined) rows.unshift(problemRow('cluster', problem, 'Out of date. ', target));
  else if (watches?.problem !== undefined)
    rows.push(problemRow('nodes', watches.problem, 'The nodes cannot be watched. ', target));
  if (watches?.state === 'unlinked' && pools.length > 0)
    rows.push(actionRow('Link a kubeconfig context to time the nodes…', 'link', 'linkContext', target));
  return rows;
}
