import type { Behaviour } from '../world/behaviour';
import type { Machine, MachineSpec } from '../world/machine';
import type { SimOperation } from '../world/operation';
import type { SimPool } from '../world/pool';
import { machineType } from './catalogue';
import type { OperationCluster } from './operation';
import type { PoolSettings } from './requests';
import type { GkeSeed } from './seeds';

const POOL_LABEL = 'cloud.google.com/gke-nodepool';
const EFFECTS = {
  NO_SCHEDULE: 'NoSchedule',
  PREFER_NO_SCHEDULE: 'PreferNoSchedule',
  NO_EXECUTE: 'NoExecute',
};

/** A managed instance group: a pool's machines in one zone. */
export interface Group {
  zone: string;
  /** What its instances' names start with. */
  base: string;
  target: number;
  /** Added to the target while an upgrade runs. */
  surge: number;
}

export const groupName = ({ base }: Group) => `${base}-grp`;

/** What a pool, and a change to it, need of its cluster. */
interface NodePoolCluster extends OperationCluster {
  readonly seed: GkeSeed;
  readonly project: string;
  readonly region: string;
  readonly version: string;
  readonly pools: Map<string, GkePool>;
  requireFree(pool: string): void;
  nodeVersion(asked: string): string;
}

export class GkePool {
  readonly sim: SimPool;
  status = 'RUNNING';
  condition: { code: string; message: string } | null = null;
  etag: string;
  version: string;
  /** Those that new machines go to. */
  groups: Group[];
  /** The old set, during a blue-green upgrade. */
  blue: Group[] = [];
  /** How far that upgrade has come. */
  blueGreen = { phase: 'PHASE_UNSPECIFIED', greenPoolVersion: '' };
  private chosenGroup: Group | undefined;

  constructor(
    readonly cluster: NodePoolCluster,
    readonly settings: PoolSettings,
    resize: (pool: GkePool, perZone: number) => { sim: SimOperation },
    behaviour?: Behaviour,
  ) {
    const { name } = settings;
    this.etag = cluster.world.uuid();
    this.version = settings.version ?? cluster.version;
    this.groups = this.newGroups();
    this.sim = cluster.sim.addPool(
      {
        name,
        selector: { [POOL_LABEL]: name },
        machineSpec: (ordinal) => this.machineSpec(ordinal),
        desired: () => this.groups.reduce((sum, { target }) => sum + target, 0),
        setDesired: (total) => this.spread(total),
        bounds: () => this.bounds(),
        scale: (total) => resize(this, Math.ceil(total / this.groups.length)).sim,
        nodeGroup: (machine) => {
          const group = this.allGroups.find(({ base }) => machine.name.startsWith(base));
          return group ? this.urlOf(group).replace('instanceGroupManagers', 'instanceGroups') : name;
        },
        tags: () => settings.config.resourceLabels ?? {},
        delays: cluster.seed.sizeDelays?.[settings.config.machineType],
      },
      behaviour,
    );
    cluster.pools.set(name, this);
  }

  get name(): string {
    return this.settings.name;
  }

  get allGroups(): Group[] {
    return [...this.blue, ...this.groups];
  }

  /** Their names cut the cluster's and the pool's short, as the service's do. */
  newGroups(): Group[] {
    const { world, sim } = this.cluster;
    const stem = `gke-${sim.name.slice(0, 16)}-${this.name.slice(0, 16)}`;
    return this.settings.locations.map((zone) => ({
      zone,
      base: `${stem}-${world.hex(8)}`,
      target: 0,
      surge: 0,
    }));
  }

  spread(total: number): void {
    for (const [index, group] of this.groups.entries())
      group.target = Math.max(0, Math.ceil((total - index) / this.groups.length));
  }

  machinesIn({ base }: Group): Machine[] {
    return this.sim.machines.filter(({ name }) => name.startsWith(base));
  }

  activeIn(group: Group): Machine[] {
    return this.machinesIn(group).filter(({ state }) => state !== 'deleting');
  }

  launchIn(group: Group, count: number): Machine[] {
    this.chosenGroup = group;
    const launched = this.sim.launch(count);
    this.chosenGroup = undefined;
    return launched;
  }

  /** Launches what the groups lack, up to a limit. */
  fill(limit = Infinity): Machine[] {
    let left = limit;
    return this.groups.flatMap((group) => {
      const count = Math.min(left, Math.max(0, group.target - this.activeIn(group).length));
      left -= count;
      return this.launchIn(group, count);
    });
  }

  urlOf(group: Group): string {
    return `https://www.googleapis.com/compute/v1/projects/${this.cluster.project}/zones/${group.zone}/instanceGroupManagers/${groupName(group)}`;
  }

  /** As the service writes it, with zeros left out. */
  json() {
    const { settings, condition } = this;
    const urls = (groups: Group[]) => groups.map((group) => this.urlOf(group));
    const blueGreenInfo = {
      ...this.blueGreen,
      blueInstanceGroupUrls: urls(this.blue),
      greenInstanceGroupUrls: urls(this.groups),
    };
    const nonZero = (fields: object) =>
      Object.fromEntries(Object.entries(fields).filter(([, value]) => value));
    const model = { 'goog-gke-node-pool-provisioning-model': settings.config.spot ? 'spot' : 'on-demand' };
    return {
      ...settings,
      config: { ...settings.config, resourceLabels: { ...model, ...settings.config.resourceLabels } },
      initialNodeCount: settings.initialNodeCount || undefined,
      autoscaling: settings.autoscaling && nonZero(settings.autoscaling),
      upgradeSettings: nonZero(settings.upgradeSettings),
      selfLink: `${this.cluster.link(this.cluster.project)}/nodePools/${this.name}`,
      version: this.version,
      instanceGroupUrls: urls(this.allGroups),
      status: this.status,
      ...(condition ? { statusMessage: condition.message, conditions: [condition] } : {}),
      ...(this.blue.length > 0 ? { updateInfo: { blueGreenInfo } } : {}),
      podIpv4CidrSize: 24,
      etag: this.etag,
    };
  }

  private bounds() {
    const { autoscaling, locations } = this.settings;
    if (!autoscaling?.enabled) return null;
    const { minNodeCount = 0, maxNodeCount = 0, totalMinNodeCount = 0, totalMaxNodeCount = 0 } = autoscaling;
    return {
      min: totalMinNodeCount + minNodeCount * locations.length,
      max: totalMaxNodeCount + maxNodeCount * locations.length,
    };
  }

  private machineSpec(ordinal: number): MachineSpec {
    const { config } = this.settings;
    const { project, region } = this.cluster;
    const lack = (group: Group) => group.target - this.activeIn(group).length;
    const { base, zone } = this.chosenGroup ?? this.groups.reduce((a, b) => (lack(b) > lack(a) ? b : a));
    const name = `${base}-${ordinal.toString(36).padStart(4, '0')}`;
    const { cpus = 2, memoryGiB = 4, gpus = 0 } = machineType(config.machineType) ?? {};
    return {
      name,
      providerId: `gce://${project}/${zone}/${name}`,
      size: config.machineType,
      version: this.version,
      labels: {
        ...config.labels,
        [POOL_LABEL]: this.name,
        ...(config.spot ? { 'cloud.google.com/gke-spot': 'true' } : {}),
        'topology.kubernetes.io/region': region,
        'topology.kubernetes.io/zone': zone,
      },
      taints: (config.taints ?? []).map((taint) => ({ ...taint, effect: EFFECTS[taint.effect] })),
      cpus,
      memoryGiB,
      gpus: config.accelerators?.[0]?.acceleratorCount ?? gpus,
      osImage: config.imageType.startsWith('COS') ? 'Container-Optimized OS from Google' : undefined,
    };
  }
}
