import type { KubeNode } from '../kubernetes/objects';
import { involving } from '../kubernetes/pods';
import { CloudFailure, type Behaviour, type PlannedFailure } from './behaviour';
import type { Delays } from './delays';
import { Machine, type StartResult, type MachineCluster, type MachineSpec } from './machine';
import type { SimOperation } from './operation';
import { replayLife, requestTimes, type Past } from './past';

/** What a cloud tells the shared parts about one of its pools. */
export interface PoolSpec {
  name: string;
  /** Labels that select its nodes and no others. */
  selector: Record<string, string>;
  /** The next machine. `ordinal` counts from 0 and is never used twice. */
  machineSpec(ordinal: number, size: string | undefined): MachineSpec;
  /** The total that the cloud was asked for. */
  desired(): number;
  /** Notes a total that an autoscaler chose; the shared parts add or remove the machines. */
  setDesired?(total: number): void;
  bounds?(): { min: number; max: number } | null;
  /** Scales it by a cloud operation, as another tool would. */
  scale?(count: number, size?: string): SimOperation;
  /** What cluster-autoscaler calls the group that a machine is in. By default the pool's name. */
  nodeGroup?(machine: Machine): string;
  /** In a Karpenter pool, a machine's NodeClaim. */
  claimName?(machine: Machine): string;
  tags?(): Record<string, string>;
  /** Those that come with its machine size. Its behaviour's outrank them. */
  delays?: Partial<Delays>;
}

/** What a pool needs of its cluster. */
interface PoolCluster extends MachineCluster {
  readonly delays: Delays;
  /** The default for all its pools, and each pool's own. */
  readonly behaviour: Behaviour | undefined;
  readonly behaviours: Map<string, Behaviour>;
  readonly past: Past | undefined;
  readonly pools: ReadonlyMap<string, SimPool>;
}

export class SimPool {
  /** Those that exist in the cloud, oldest first. */
  readonly machines: Machine[] = [];
  /** Its Nodes as the Kubernetes API has committed them. */
  readonly committedNodes = new Map<string, KubeNode>();
  private made = 0;

  constructor(
    readonly cluster: PoolCluster,
    readonly spec: PoolSpec,
  ) {}

  get name(): string {
    return this.spec.name;
  }

  get behaviour(): Behaviour {
    return { ...this.cluster.behaviour, ...this.cluster.behaviours.get(this.name) };
  }

  get delays(): Delays {
    return { ...this.cluster.delays, ...this.spec.delays, ...this.cluster.behaviours.get(this.name)?.delays };
  }

  machine(name: string): Machine | undefined {
    return this.cluster.owners.get(name) ?? this.machines.find((machine) => machine.name === name);
  }

  /** The machines that count towards the desired total, of one size if that is given. */
  active(size?: string): Machine[] {
    return this.machines.filter(
      (machine) => machine.state !== 'deleting' && machine.state !== 'deallocated' && machine.hasSize(size),
    );
  }

  /** Adds machines that have been there all along. */
  seed(count: number, size?: string, result: StartResult = 'healthy'): Machine[] {
    const { world, past } = this.cluster;
    if (!past || result !== 'healthy')
      return Array.from({ length: count }, () => this.make(size).appear(result));
    const scaledUp = past.scaledUp?.includes(this.name) ?? false;
    return requestTimes(world, count, scaledUp).map((time) => {
      const machine = world.at(time, () => this.make(size));
      if (scaledUp) this.replayScaleUp(machine);
      world.at(time, () => machine.replayStart());
      replayLife(machine, past.flapped === this.name && machine.ordinal === 0);
      return machine;
    });
  }

  /** Tells the pods that wait for this pool of the machines that an autoscaler has just added. */
  announceScaleUp(added: Machine[]): void {
    const { spec, cluster } = this;
    const total = this.active().length;
    for (const [index, pod] of cluster.workloads.waiting(spec.selector).entries()) {
      const machine = added[index % added.length];
      if (!machine) return;
      const claim = spec.claimName?.(machine);
      const group = `${spec.nodeGroup?.(machine) ?? this.name} ${total - added.length}->${total}`;
      const max = spec.bounds?.()?.max ?? total;
      cluster.events.routine(
        involving(pod),
        claim
          ? {
              source: 'karpenter',
              reason: 'Nominated',
              message: `Pod should schedule on: nodeclaim/${claim}`,
            }
          : {
              source: 'cluster-autoscaler',
              reason: 'TriggeredScaleUp',
              message: `pod triggered scale-up: [{${group} (max: ${max})}]`,
            },
      );
    }
  }

  /** Starts new machines, each of which goes through its phases by itself. */
  launch(count: number, size?: string): Machine[] {
    const launched = [];
    for (let index = 0; index < count; index++) {
      const result = this.nextResult();
      if (result !== 'never-created') launched.push(this.make(size).boot(result));
    }
    return launched;
  }

  /** The failure planned for this change, if it is of that timing. Asking uses up one of its `times`. */
  takeFailure(when: 'at-once' | 'later'): (PlannedFailure & { error: CloudFailure }) | null {
    const { failure } = this.behaviour;
    if (!failure || (failure.when ?? 'later') !== when || failure.times === 0) return null;
    if (failure.times !== undefined) this.behave({ failure: { ...failure, times: failure.times - 1 } });
    return { ...failure, error: new CloudFailure(failure.code, failure.message, failure.cancelled) };
  }

  /** A pod that needs most of a node waits, and the autoscaler answers with this machine. */
  private replayScaleUp(machine: Machine): void {
    const { world, workloads } = this.cluster;
    const { created } = machine.truth;
    const pods = { app: `${this.name}-jobs`, pool: this.name, cpus: machine.spec.cpus * 0.75 };
    world.at(created - world.draw(this.delays.autoscalerScan), () => workloads.addPods(pods));
    world.at(created, () => this.announceScaleUp([machine]));
  }

  private behave(change: Behaviour): void {
    const { behaviours } = this.cluster;
    behaviours.set(this.name, { ...behaviours.get(this.name), ...change });
  }

  private nextResult(): StartResult | 'never-created' {
    const { nodes = 'healthy', affected } = this.behaviour;
    if (affected === 0) return 'healthy';
    if (affected !== undefined) this.behave({ affected: affected - 1 });
    return nodes;
  }

  private make(size: string | undefined): Machine {
    const ordinal = this.made++;
    const machine = new Machine(this, ordinal, this.spec.machineSpec(ordinal, size));
    this.machines.push(machine);
    return machine;
  }
}
