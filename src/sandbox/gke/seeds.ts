import type { Behaviour } from '../world/behaviour';
import type { CommonSeed } from '../world/cluster';
import type { Delays } from '../world/delays';
import { CONTROL_PLANE, PREVIOUS_MINOR } from './catalogue';

export const PROJECT = 'acme-games';

export interface GkePoolSeed {
  name: string;
  /** The total over its zones. */
  count: number;
  size?: string;
  version?: string;
  zones?: string[];
  spot?: boolean;
  /** As totals. */
  autoscale?: { min: number; max: number };
  /** Further fields of the pool and of its `config`, as the API has them. */
  fields?: Record<string, unknown>;
  config?: Record<string, unknown>;
  behaviour?: Behaviour;
}

/** An operation that GKE starts by itself. Times are seconds of real life. */
export interface OwnOperation {
  type: 'UPDATE_CLUSTER' | 'REPAIR_CLUSTER' | 'RESIZE_CLUSTER' | 'AUTO_REPAIR_NODES' | 'UPGRADE_NODES';
  /** For a repair of nodes, and for an automatic upgrade to the control plane's version. */
  pool?: string;
  after: number;
  /** An upgrade lasts as long as its nodes take. */
  lasts?: number;
}

export interface GkeSeed extends CommonSeed {
  cloud: 'gke';
  project?: string;
  /** A zone, or a region, of which it then uses three zones. */
  location?: string;
  version?: string;
  /** The minor version that the control plane behaves as, between the two steps of its upgrade. */
  emulatedVersion?: string;
  /** Its DNS endpoint is open to users, beside its IP endpoint. */
  dnsEndpoint?: boolean;
  channel?: 'RAPID' | 'REGULAR' | 'STABLE' | null;
  autopilot?: boolean;
  labels?: Record<string, string>;
  /** The region's vCPU quotas by metric, such as `N2_CPUS`. They are listed, and not enforced. */
  quotas?: Record<string, number>;
  /** The primary range of its subnet. */
  subnetRange?: string;
  /** Operations that may run at once. */
  operationsCap?: number;
  ownOperations?: OwnOperation[];
  /** By machine type, so that a scenario's variants can differ in speed. */
  sizeDelays?: Record<string, Partial<Delays>>;
  /** Its location does not answer lists. */
  unlisted?: boolean;
  pools: GkePoolSeed[];
}

/**
 * A new pool's 60 to 70 s follows published logs, `ready` the 20 s of a recorded node, and `update` a
 * recorded change of autoscaling. How the first divides into phases is invented.
 */
export const GKE_DELAYS: Partial<Delays> = {
  provision: [24, 32],
  register: [24, 34],
  ready: [16, 24],
  untaint: [0.5, 2],
  update: [3, 5],
};

export const DEFAULT_SEEDS: GkeSeed[] = [
  {
    cloud: 'gke',
    name: 'games-prod',
    past: {},
    location: 'europe-west4',
    labels: { team: 'games', env: 'prod' },
    daemonSets: ['kube-system/fluentbit-gke'],
    pools: [
      { name: 'default-pool', count: 3 },
      { name: 'lobby', count: 3, size: 'e2-standard-4' },
      {
        name: 'matches',
        count: 6,
        size: 'n2-standard-8',
        version: PREVIOUS_MINOR,
        behaviour: { delays: { settle: [75, 90] } },
      },
      { name: 'replays', count: 3, spot: true, autoscale: { min: 1, max: 9 } },
      { name: 'gpu', count: 0, size: 'g2-standard-4', zones: ['europe-west4-a'] },
    ],
    pods: [{ app: 'lobby', count: 6, pool: 'lobby' }],
  },
  {
    cloud: 'gke',
    name: 'games-staging',
    past: {},
    location: 'us-central1-a',
    pools: [
      { name: 'default-pool', count: 2, version: CONTROL_PLANE.replace(/\d+$/, '1080000') },
      { name: 'guarded', count: 2, version: PREVIOUS_MINOR },
      {
        name: 'stockout',
        count: 0,
        size: 'c3-standard-22',
        behaviour: {
          failure: {
            code: 'GCE_STOCKOUT',
            message:
              "The zone 'us-central1-a' does not have enough resources available to fulfill the request.",
          },
        },
      },
    ],
    pods: [{ app: 'scores', count: 2, pool: 'guarded' }],
    budgets: [{ name: 'scores', app: 'scores', maxUnavailable: 0 }],
  },
  {
    cloud: 'gke',
    name: 'games-auto',
    past: {},
    location: 'us-central1',
    autopilot: true,
    pools: [{ name: 'pool-1', count: 3 }],
  },
  {
    cloud: 'gke',
    name: 'games-bench',
    past: {},
    location: 'us-central1-a',
    sizeDelays: { 'e2-small': { register: [140, 170] } },
    pools: [{ name: 'default-pool', count: 1 }],
  },
];
