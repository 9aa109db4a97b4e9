import * as vscode from 'vscode';
import { hasKind } from '../../app/errors';
import { CONTEXTS, descriptorById, SCOPE_KINDS } from '../../app/providers';
import type { Cluster, ClusterRef, Scope } from '../../core/pools/cluster';
import { shortName } from '../../present/format';
import { clustersOf, listClusters, withoutAliases, type DiscoveryProblem } from '../../app/discovery';
import type { Engine } from '../../app/engine';
import type { Activity } from '../../app/live/activity';
import type { Recordings } from '../../app/recordings';
import type { Shared } from '../shared';
import { isSandbox } from '../../app/engines';
import { contextValueOf } from '../names';
import { linkKey } from '../preferences';
import type { Target } from '../target';
import { iconOf, tooltipOf } from '../tooltip';
import { actionRow, noteRow, problemRow, type Row } from '../row';
import type { TreeSlot } from '../tree-slot';
import { clusterRow, type ClusterPlace } from './cluster-rows';
import { LiveCluster } from '../../app/live/live-cluster';
import { isInCloud, readOnlyLast, withoutRepeats, type Scopes } from './scopes';

const byName = (a: Cluster, b: Cluster) =>
  Number(b.current ?? false) - Number(a.current ?? false) ||
  readOnlyLast(a, b) ||
  a.name.localeCompare(b.name);

const keyOf = ({ provider, id }: Scope) => `${provider} ${id}`;

/** The side bar is narrow, so the row begins with what is wrong and with whom. */
function discoveryRow({ provider, scope, message, error }: DiscoveryProblem, target: Target): Row {
  const { signIn, name = provider } = descriptorById(provider) ?? {};
  const who = scope?.name ?? signIn?.cloud ?? (provider === CONTEXTS ? 'Kubeconfig' : name);
  const lead = hasKind(error, 'sign-in') ? `${who} sign-in failed. ` : `${who}: `;
  return problemRow(`${provider} ${scope?.id ?? ''}`, error ?? message, lead, target);
}

/** The Clusters view. Its top rows come from memory, and a row's children are read when it is opened. */
export class ClustersTree implements vscode.Disposable {
  private readonly live = new Map<string, { cluster: LiveCluster; paths: Set<string> }>();
  private readonly lists = new Map<string, Promise<Cluster[]>>();
  private sandboxList: ReturnType<typeof listClusters> | undefined;
  private greeted = false;
  private readonly changed = new vscode.EventEmitter<void>();

  /** The pins may differ, or an opened cluster. */
  readonly onDidChange = this.changed.event;

  constructor(
    private readonly app: Shared & { scopes: Scopes; recordings: Recordings; activity: Activity },
    private readonly slot: TreeSlot,
  ) {
    slot.onDidChangeSight(() => this.updateSight());
    app.scopes.onDidChange(() => slot.redraw());
    app.recordings.onDidChange(() => slot.redraw());
    app.activity.onDidTouch(({ cluster, sandbox, withinSeconds }) =>
      this.live.get(linkKey(cluster, sandbox))?.cluster.reread(withinSeconds),
    );
    app.engines.onDidChange(() => {
      this.sandboxList = undefined;
      this.drop(({ engine }) => isSandbox(engine));
      slot.redraw();
    });
  }

  roots(): Row[] {
    const { engines, preferences, scopes, settings, report } = this.app;
    settings.check();
    scopes
      .discover()
      .then(() => this.openSoleScope())
      .catch(report);
    const known = scopes.known();
    const rows = [
      ...(engines.sandbox ? [this.sandboxRow(engines.sandbox)] : []),
      ...preferences.get('pins').map((ref) => this.clusterRow(engines.real, ref, { place: 'pinned' })),
      ...known.map((scope) => this.scopeRow(scope, isInCloud(scope) && known.filter(isInCloud).length === 1)),
    ];
    const problems = SCOPE_KINDS.flatMap(({ provider }) => {
      const problem = scopes.problems.get(provider);
      return problem ? discoveryRow(problem, { signIns: true }) : [];
    });
    // A problem takes the welcome's place, and must not take its way into the sandbox too.
    const stuck = rows.length === 0 && problems.length > 0;
    return [...rows, ...problems, ...(stuck ? [actionRow('Try the sandbox', 'beaker', 'trySandbox')] : [])];
  }

  revealInSandbox(ref: ClusterRef, pool: string): Promise<void> {
    return this.slot.reveal(['sandbox', `sandbox ${ref}`, `pool ${pool}`], { select: true });
  }

  /** Forgets what was listed, and reads again whatever is in sight. */
  refresh(): void {
    this.lists.clear();
    this.sandboxList = undefined;
    this.app.scopes.forget();
    for (const { cluster } of this.live.values()) cluster.reload();
    this.slot.redraw();
  }

  redraw(): void {
    this.slot.redraw();
    this.changed.fire();
  }

  /** Listed once, for the tree and the pickers alike. A failure is tried again after a refresh. */
  clustersOf(scope: Scope): Promise<Cluster[]> {
    const key = keyOf(scope);
    const list =
      this.lists.get(key) ??
      clustersOf(this.app.engines.real.services, scope).then((found) => found.sort(byName));
    this.lists.set(key, list);
    return list;
  }

  sandboxClusters(engine: Engine): ReturnType<typeof listClusters> {
    return (this.sandboxList ??= listClusters(engine.services).then((found) => ({
      ...found,
      clusters: found.clusters.toSorted(readOnlyLast),
    })));
  }

  /** The real clusters that the user has opened in this window. */
  opened(): Cluster[] {
    return [...this.live.values()].flatMap(({ cluster }) =>
      isSandbox(cluster.engine) ? [] : (cluster.reading?.cluster ?? []),
    );
  }

  dispose(): void {
    this.drop(() => true);
  }

  /** Only the search's end shows that the kubeconfig is all that there is. Listing its contexts contacts none. */
  private async openSoleScope(): Promise<void> {
    const [sole, ...others] = this.app.scopes.known();
    if (this.greeted || !sole || others.length > 0 || !this.slot.view.visible) return;
    this.greeted = true;
    await this.slot.reveal([keyOf(sole)], { select: false });
  }

  private sandboxRow(engine: Engine): Row {
    return {
      key: 'sandbox',
      item: () => ({
        label: 'Sandbox',
        description: 'simulated clouds',
        tooltip:
          'Simulated clouds on this machine. Nothing here is real or billed, and it is gone when the window closes.',
        iconPath: iconOf('beaker'),
        contextValue: contextValueOf(['sandbox']),
        collapsibleState: vscode.TreeItemCollapsibleState.Expanded,
      }),
      children: async () => {
        const { clusters, problems } = await this.sandboxClusters(engine);
        return [
          ...withoutRepeats(clusters).map((listed) =>
            this.clusterRow(engine, listed.ref, { place: 'sandbox', listed }),
          ),
          ...problems.map((problem) => discoveryRow(problem, { signIns: true, sandbox: true })),
        ];
      },
    };
  }

  private scopeRow(scope: Scope, alone: boolean): Row {
    const {
      icon = 'folder',
      title,
      also = [],
    } = SCOPE_KINDS.find(({ provider }) => provider === scope.provider) ?? {};
    const { Expanded, Collapsed } = vscode.TreeItemCollapsibleState;
    const tenants = () => this.app.preferences.get('tenants');
    const folders = also.map(({ id, name }) => ({
      key: id,
      item: () => ({ label: name, iconPath: iconOf('folder'), contextValue: contextValueOf(['scope']) }),
      children: () => this.listed({ ...scope, provider: id }, `No ${name.toLowerCase()}`),
    }));
    return {
      key: keyOf(scope),
      item: () => ({
        label: scope.name,
        description: title,
        iconPath: iconOf(icon),
        contextValue: contextValueOf(['scope']),
        collapsibleState: alone ? Expanded : Collapsed,
      }),
      tooltip: () =>
        tooltipOf(scope.name, {
          facts: {
            ID: scope.id,
            Tenant: tenants().find(({ id }) => id === scope.tenant)?.name ?? scope.tenant,
          },
        }),
      children: async () => [...(await this.listed(scope, 'No clusters')), ...folders],
    };
  }

  private async listed(scope: Scope, whenEmpty: string): Promise<Row[]> {
    try {
      const clusters = await withoutAliases(await this.clustersOf(scope), this.app.scopes.known(), (other) =>
        this.clustersOf(other),
      );
      const rows = clusters.map((listed) =>
        this.clusterRow(this.app.engines.real, listed.ref, { place: 'listed', listed }),
      );
      return rows.length > 0 ? rows : [noteRow(whenEmpty)];
    } catch (error) {
      return [problemRow('list', error)];
    }
  }

  private clusterRow(
    engine: Engine,
    ref: ClusterRef,
    { place, listed }: { place: ClusterPlace; listed?: Cluster },
  ): Row {
    const key = linkKey(ref, isSandbox(engine));
    return clusterRow(this.app, {
      engine,
      ref,
      place,
      known: () => this.live.get(key)?.cluster.reading?.cluster ?? listed,
      current: !isSandbox(engine) && listed?.current === true,
      name: listed?.name ?? shortName(ref),
      open: (path) => this.open(engine, ref, path),
      nested: (nested) => this.clusterRow(engine, nested, { place: 'nested' }),
    });
  }

  /** One cluster can be on several rows, pinned and listed, which share it. */
  private open(engine: Engine, ref: ClusterRef, path: string): LiveCluster {
    const key = linkKey(ref, isSandbox(engine));
    const paths = this.live.get(key)?.paths ?? new Set<string>();
    const cluster =
      this.live.get(key)?.cluster ??
      new LiveCluster(
        engine,
        ref,
        () => {
          paths.forEach((each) => this.slot.redraw(each));
          this.changed.fire();
        },
        this.app.report,
      );
    this.live.set(key, { cluster, paths: paths.add(path) });
    this.updateSight();
    return cluster;
  }

  private updateSight(): void {
    for (const { cluster, paths } of this.live.values())
      cluster.setInSight([...paths].some((path) => this.slot.isOpen(path)));
  }

  private drop(which: (cluster: LiveCluster) => boolean): void {
    for (const [key, { cluster }] of this.live) {
      if (!which(cluster)) continue;
      cluster.setInSight(false);
      this.live.delete(key);
    }
  }
}
