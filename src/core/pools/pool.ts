import { sameName } from '../text';
import type { ClusterRef } from './cluster';

export interface Bounds {
  min: number;
  max: number;
}

/** The machines of one size in a pool. */
export interface SizeGroup {
  size: string;
  desired: number | null;
  actual: number | null;
  autoscale: Bounds | null;
}

/** Whether its machines register as nodes. As in Karpenter, one that is never Ready has registered: `reason` tells. */
export interface Health {
  status: 'True' | 'False' | 'Unknown';
  reason: string | null;
  message: string | null;
  /** With the reason `NodesNotReady`: what the first of them waits for. */
  waitingFor?: string;
}

export type PoolAction =
  'scale' | 'autoscale' | 'upgrade' | 'delete' | 'copy' | 'add-size' | 'remove-size' | 'remove-machines';

/** What is absent or cannot be known is null. */
export interface Pool {
  cluster: ClusterRef;
  name: string;
  /** Set where one pool can be reached under several references. */
  uid?: string;
  /** Known only by its nodes, so its count moves after a change has begun, and nobody says when that was. */
  foundByLabels?: true;
  /** The total that the cloud was asked for. */
  desired: number | null;
  /** Machines that exist. A list of pools may leave it null where `Provider.machines` costs a further call. */
  actual: number | null;
  autoscale: Bounds | null;
  /** Where the cloud holds the count between bounds whether or not an autoscaler runs. `autoscale` changes them. */
  limits?: Bounds;
  groups: SizeGroup[];
  version: string | null;
  image: string | null;
  zones: string[];
  os: string | null;
  spot: boolean;
  system: boolean;
  labels: Record<string, string>;
  /** Each as `key=value:Effect`. */
  taints: string[];
  /** Keys of the taints that the pool declares its nodes will shed. */
  startupTaints?: string[];
  /** The cloud's labels on the pool itself; a scenario's run id is among them. */
  tags: Record<string, string>;
  /** The cloud's own word, and what it means. */
  state: string | null;
  activity: 'settled' | 'changing' | 'failed';
  /** What the cloud says is wrong with it. */
  stateMessage: string | null;
  /** Scaling down stops machines and leaves their Node objects. */
  deallocates: boolean;
  /** A lost machine lowers its count, and only that does so without an operation that the cloud lists. */
  shrinksOnEviction?: true;
  /** A scale set's mode. */
  orchestration?: 'Uniform' | 'Flexible';
  /** Set where the pool reports its own registration health; for other pools it is derived. */
  health?: Health;
  /** Equal for two reads exactly when nothing but the count and the state differ. */
  configuration: string;
  /** Each action that applies to this kind of pool: true, or why it is refused and what to do instead. */
  actions: Partial<Record<PoolAction, true | string>>;
  /** The service's JSON, for the provider that read it. Never stored or shown. */
  raw: unknown;
}

export interface Machine {
  /** What the cloud's delete call takes. */
  id: string;
  name: string;
  /** As its Node would carry it; compared ignoring case. Null where only the name links the two. */
  providerId: string | null;
  size: string | null;
  /** The cloud's own words. */
  provisioning: string | null;
  power: string | null;
  /** `running` is provisioned and powered on; `unknown` is a state that could not be read. */
  condition: 'running' | 'starting' | 'stopped' | 'deallocated' | 'deleting' | 'failed' | 'unknown';
  /** Higher for a machine that was made later, where the cloud tells. */
  sequence?: number;
  /** Its owner has exempted it from scale-in, so it is removed only by name. */
  protected?: true;
}

/** The node that an empty pool or group would get. Null is unknown. */
export interface NodeTemplate {
  size: string | null;
  cpus: number | null;
  memoryGiB: number | null;
  gpus: number | null;
  os: string | null;
  zones: string[];
  labels: Record<string, string>;
  taints: string[];
}

export function groupOf(pool: Pool, size: string): SizeGroup | undefined {
  return pool.groups.find((group) => sameName(group.size, size));
}

/** The count that a change to the pool, or to one size of it, starts from. */
export function countOf(pool: Pool, size?: string): number | null {
  if (size === undefined || pool.groups.length === 0) return pool.desired;
  const group = groupOf(pool, size);
  return group ? (group.desired ?? group.actual) : 0;
}
