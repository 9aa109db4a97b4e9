import type { Caller } from '../calls/caller';
import { hasKind, invalid, messageOf } from '../errors';
import { lookAtNodes } from '../pools/node-snapshot';
import type { Plan, PlanOptions } from '../operation/plan/plan';
import { shortages } from '../operation/plan/demand';
import { planDrain } from '../operation/plan/drain';
import { planChange } from '../operation/plan/planner';
import { findPool } from '../operation/plan/rules';
import type { ChangeOf } from '../pools/change';
import type { Finding } from '../pools/finding';
import type { Pool } from '../pools/pool';
import type { ChangeContext, Provider } from '../pools/provider';
import { compareVersions, resolveVersion } from '../pools/versions';
import type { Services } from '../services';
import { plural } from '../text';
import { stepCounts } from '../measure/steps';
import { blaming } from './fault';
import { marked } from './marks';
import type { Peak } from './run-plan';
import { Counts, countTasks, labelled, type VariantPlan, type Task } from './tasks';

/** Walks one variant's steps on paper: checks each against the cloud's rules, and pins what could drift. */
export class DryRun {
  readonly warnings = new Set<string>();
  readonly findings: Finding[] = [];
  /** All that each of its creates asks for. */
  readonly settings: (object | undefined)[] = [];
  readonly peak: Peak = { pools: 0, nodes: 0, vcpus: 0 };
  /** How many of its pools the quota and the subnets have room for. */
  room = Infinity;
  private pool: {
    create: ChangeOf<'create'>;
    counts: Counts;
    version: string | null;
    cpus: number | null;
    autoscaled: boolean;
    demands: Plan['demands'];
    /** The most nodes that each pool has had. */
    most: number;
  } | null = null;

  constructor(
    private readonly services: Services,
    private readonly cloud: { provider: Provider; calls: Caller; context: ChangeContext; versions: string[] },
    private readonly run: { id: string; sampleName: string; options: PlanOptions },
    private readonly variantPlan: VariantPlan,
  ) {}

  async pinned(): Promise<VariantPlan> {
    const steps: Task[][] = [];
    for (const [index, tasks] of this.variantPlan.steps.entries()) {
      const step = [];
      for (const [place, task] of tasks.entries()) {
        const path = ['steps', index, ...(tasks.length > 1 ? ['together', place] : [])];
        const change = await this.pin(task).catch((error: unknown) => {
          throw blaming(path, error);
        });
        step.push({ ...task, change });
      }
      steps.push(step);
    }
    this.checkQuota();
    return { ...this.variantPlan, cluster: this.cloud.context.cluster.ref, steps: labelled(steps) };
  }

  private async pin({ change, step }: Task): Promise<Task['change']> {
    if (change.action === 'create') return this.pinCreate(change);
    if (change.action === 'upgrade') return this.pinUpgrade(change);
    if (change.action === 'scale') this.checkScale(change, step);
    if (change.action === 'update')
      this.note(
        (await planChange(this.services, this.cloud.context.cluster.ref, change, this.run.options)).findings,
      );
    return change;
  }

  private async pinCreate(asked: ChangeOf<'create'>): Promise<ChangeOf<'create'>> {
    const { context, versions } = this.cloud;
    const like = asked.like === undefined ? null : findPool(context.pools, asked.like, context.cluster);
    const usual = like?.version ?? context.cluster.version ?? '';
    const change = marked(
      {
        ...asked,
        pool: this.run.sampleName,
        version: asked.version ?? (versions.includes(usual) ? usual : undefined),
      },
      this.run.id,
    );
    const plan = await planChange(this.services, context.cluster.ref, change, this.run.options);
    await this.checkDrain(plan, like);
    // What one pool needs says little: the quota is held against them all.
    this.note(plan.findings.filter(({ code }) => code !== 'QuotaShort' && code !== 'AddressesShort'));
    this.checkQuota();
    const { size, kubernetesVersion } = plan.environment;
    const create = { ...change, ...plan.change } as ChangeOf<'create'>;
    const oneSize = !create.sizes && (like?.groups.length ?? 1) <= 1;
    if (oneSize) Object.assign(create, { count: plan.to ?? undefined, size: size ?? undefined });
    for (const warning of plan.warnings) this.warnings.add(warning);
    if (plan.nodesProblem) this.warnings.add(`The nodes cannot be timed. ${plan.nodesProblem.message}`);

    const sizes = create.sizes?.map((group) => group.size) ?? size?.split('+') ?? [];
    const bounds = create.autoscale ?? like?.autoscale;
    const counts = new Counts(create.sizes ? create : { ...create, count: plan.to ?? 0 });
    this.pool = {
      create,
      counts,
      version: create.version ?? kubernetesVersion,
      cpus: await this.mostCpus(sizes),
      autoscaled: bounds != null,
      demands: plan.demands,
      most: counts.total,
    };
    this.settings.push(this.cloud.provider.check(create, context).settings);
    this.hold(create, Math.max(counts.total, bounds?.max ?? 0));
    return { ...create, pool: '' };
  }

  /** The pools have no names yet. */
  private note(findings: Omit<Finding, 'pool'>[]): void {
    for (const { severity, code, subject, message, fix } of findings)
      this.findings.push({ severity, code, pool: null, subject, message, fix });
  }

  /** For the latest create's pools, all at their largest. Sizes that are scaled apart count as they were created. */
  private checkQuota(): void {
    if (!this.pool) return;
    const { demands, most } = this.pool;
    const { pools, concurrency } = this.variantPlan;
    const upgrades = countTasks(this.variantPlan, 'upgrade') > 0;
    const shortagesOf = (count: number) => {
      // An upgrade usually needs a surge node, though not all need theirs at once.
      const surge = upgrades ? Math.min(count, concurrency) : 0;
      const all = demands.map((demand) => {
        const fewest = count * (demands.length === 1 ? most : demand.fewest);
        return { ...demand, fewest, most: fewest + surge };
      });
      return shortages(all, 'Or lower "pools" or the count.');
    };
    this.note(shortagesOf(pools));
    this.room = Math.min(this.room, pools);
    while (this.room > 0 && shortagesOf(this.room).length > 0) this.room--;
  }

  /** A pool that could not be drained could not be deleted. The cluster's largest stands in for the run's. */
  private async checkDrain(create: Plan, like: Pool | null): Promise<void> {
    const { services, cloud, run } = this;
    const [largest] = cloud.context.pools.toSorted((a, b) => (b.actual ?? 0) - (a.actual ?? 0));
    if (!largest || !this.ignoresBudgets(like ?? largest)) return;
    const look = await lookAtNodes(services, cloud.context.cluster, { ...run.options, daemonSets: [] });
    await planDrain({ ...create, drains: 'all' }, { ...largest, actual: 1 }, cloud, look);
  }

  private ignoresBudgets(model: Pool): boolean {
    const { provider, context } = this.cloud;
    const pool = { ...model, name: this.run.sampleName, desired: 1, actual: 1, system: false };
    try {
      const pools = [...context.pools, pool];
      return (
        provider.check({ action: 'delete', pool: pool.name }, { ...context, pools, pool }).ignoresBudgets ??
        false
      );
    } catch (error) {
      // The rule is about the model, and not about a pool that is yet to be made.
      if (hasKind(error, 'invalid')) return false;
      throw error;
    }
  }

  private pinUpgrade(change: ChangeOf<'upgrade'>): ChangeOf<'upgrade'> {
    if (change.image) {
      this.warnings.add('A new pool usually has the latest node image already, and its upgrade then fails.');
      return change;
    }
    const to = resolveVersion(change.to ?? 'target', this.cloud.versions, "the run's pools");
    const from = this.pool?.version ?? '0';
    if (compareVersions(to, from) <= 0) {
      throw invalid(
        `The pools would already run ${from}, so they cannot be upgraded to ${to}. Create them with "version: initial".`,
      );
    }
    if (this.pool) this.pool.version = to;
    return { ...change, to };
  }

  /** The pools do not exist yet, so each count is checked as if they were created with it. */
  private checkScale(change: ChangeOf<'scale'>, step: number | undefined): void {
    if (!this.pool) return;
    const { create, counts, autoscaled } = this.pool;
    if (autoscaled)
      throw invalid('The pools would be autoscaled, and so cannot be scaled by hand. Copy another pool.');
    const from = counts.scale(change) ?? 0;
    if (from === change.count)
      throw invalid(`The pools would already have ${plural(from, 'node')}. Scale to another count.`);
    if (
      !create.sizes &&
      change.size !== undefined &&
      change.size.toLowerCase() !== create.size?.toLowerCase()
    ) {
      throw invalid(
        `The pools would have no machines of size ${change.size}. Leave the size out of the scale.`,
      );
    }
    for (const count of create.sizes
      ? []
      : stepCounts(from, change.count, step ?? Math.abs(change.count - from))) {
      try {
        this.cloud.provider.check({ ...create, count }, this.cloud.context);
      } catch (error) {
        throw invalid(`The scale to ${change.count} cannot take a pool to ${count}. ${messageOf(error)}`);
      }
    }
    this.pool.most = Math.max(this.pool.most, counts.total);
    this.hold(create.sizes ? create : { ...create, count: change.count }, counts.total);
  }

  /** Checks the cluster's limits as they will stand for the last of the pools, and notes the peak. */
  private hold(create: ChangeOf<'create'>, nodes: number): void {
    const { provider, context } = this.cloud;
    const { pools } = this.variantPlan;
    const others = Array.from({ length: pools - 1 }, (_, index) =>
      this.standIn(`standin${index}`, nodes),
    ).flat();
    try {
      provider.check(create, { ...context, pools: [...context.pools, ...others] });
    } catch (error) {
      const beside = `beside the ${plural(context.pools.length, 'pool')} of ${context.cluster.name}`;
      throw invalid(
        `${plural(pools, 'pool')} of ${plural(nodes, 'node')} do not fit ${beside}. Lower "pools" or the count. With the others in place: ${messageOf(error)}`,
      );
    }
    const cpus = this.pool?.cpus ?? null;
    const { peak } = this;
    peak.pools = pools;
    peak.nodes = Math.max(peak.nodes, pools * nodes);
    peak.vcpus = cpus === null || peak.vcpus === null ? null : Math.max(peak.vcpus, pools * nodes * cpus);
  }

  private standIn(name: string, desired: number): Pool[] {
    return this.cloud.context.pools
      .slice(0, 1)
      .map((pool) => ({ ...pool, name, desired, actual: desired, autoscale: null, system: false }));
  }

  /** A pool of several sizes is counted at its largest. */
  private async mostCpus(sizes: string[]): Promise<number | null> {
    const { provider, calls, context } = this.cloud;
    const [pool] = context.pools;
    if (!pool || sizes.length === 0) return null;
    const templates = await Promise.all(
      sizes.map((size) => provider.nodeTemplate(calls, context.cluster, pool, size)),
    );
    const cpus = templates.flatMap((template) => template.cpus ?? []);
    return cpus.length === sizes.length ? Math.max(...cpus) : null;
  }
}
