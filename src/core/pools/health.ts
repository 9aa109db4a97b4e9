import { z } from 'zod';
import type { Services } from '../services';
import type { DatedMachine, DatedMachines } from '../observe/look-back/outside';
import { listOf } from '../text';
import type { ClusterNode } from './node';
import type { Health, Pool } from './pool';
import { DEFAULT_READINESS, rulesForPool, waitingFor } from './readiness';

const UNKNOWN: Health = { status: 'Unknown', reason: null, message: null };

const REGISTERING: Health = { status: 'True', reason: null, message: null };
const SHUTDOWN_TAINT = 'node.cloudprovider.kubernetes.io/shutdown';

const storedHealth = z.object({
  configuration: z.string(),
  status: z.enum(['True', 'False', 'Unknown']),
  reason: z.string().nullable(),
  message: z.string().nullable(),
});

type HealthStore = Pick<Services, 'documents' | 'sandbox'>;

function keyOf({ sandbox }: HealthStore, pool: Pick<Pool, 'cluster' | 'name'>): string {
  return `${sandbox ?? 'real'} ${pool.cluster.toLowerCase()} ${pool.name}`;
}

/** What was last seen of the pool's registrations, unless its configuration has changed since. */
export async function healthOf(store: HealthStore, pool: Pool): Promise<Health> {
  if (pool.health) return pool.health;
  const stored = await store.documents.get('health', keyOf(store, pool), storedHealth);
  if (stored?.configuration !== pool.configuration) return UNKNOWN;
  return { status: stored.status, reason: stored.reason, message: stored.message };
}

/** Karpenter's own limit on the time from launch to registration. */
const REGISTRATION_SECONDS = 900;

/** What the nodes that are there show, where no operation has shown worse. `overdue` names machines without one. */
export function healthAtSight(
  stored: Health,
  pool: Pool,
  nodes: readonly ClusterNode[],
  overdue: string[],
): Health {
  if (stored.status === 'False') return stored;
  if (overdue.length > 0 && !(pool.health && stored.status === 'True')) {
    const message = `No Node has registered for ${listOf(overdue)} in over ${REGISTRATION_SECONDS / 60} minutes.`;
    return { status: 'False', reason: 'RegistrationOverdue', message };
  }
  // A pool that reports its own health says Unknown when its nodes are older than its configuration.
  const health = nodes.length > 0 && !pool.health ? REGISTERING : stored;
  return { ...health, ...notReady(pool, nodes) };
}

/** The registered nodes that leave the pool short although the cloud has nothing more to do. */
function notReady(pool: Pool, nodes: readonly ClusterNode[]): Partial<Health> {
  if (pool.activity === 'changing') return {};
  const rules = rulesForPool(DEFAULT_READINESS, pool);
  const staying = nodes.filter(({ cordoned, leaving }) => !cordoned && leaving === null);
  const waiting = staying.filter((node) => waitingFor(node, rules) !== null);
  // A stopped machine leaves its Node behind, and is no part of the count.
  const first = waiting.find(({ taints }) => !taints.some(({ key }) => key === SHUTDOWN_TAINT));
  const cause = first && waitingFor(first, rules);
  if (!cause || staying.length - waiting.length >= (pool.desired ?? Infinity)) return {};
  return { reason: 'NodesNotReady', message: `${first.name} waits for ${cause}.`, waitingFor: cause };
}

/** Of a listing's machines, those that should have registered by now. Both times are on the cloud's clock. */
export function longSinceAskedFor(listings: DatedMachines[]): string[] {
  return listings.flatMap(({ clock, machines }) => {
    const now = Date.parse(clock.date ?? '') / 1000;
    const isOld = ({ requested, launched }: DatedMachine) =>
      now - (launched ?? requested ?? now) > REGISTRATION_SECONDS;
    return machines
      .filter(isOld)
      .flatMap(({ name, providerId }) => [name, providerId ?? name].map((key) => key.toLowerCase()));
  });
}

export async function saveHealth(store: HealthStore, pool: Pool, health: Health): Promise<void> {
  if (pool.health) return;
  await store.documents.put('health', keyOf(store, pool), { configuration: pool.configuration, ...health });
}

/** So that a later pool of the same name and configuration starts as Unknown. */
export function forgetHealth(store: HealthStore, pool: Pick<Pool, 'cluster' | 'name'>): Promise<void> {
  return store.documents.put('health', keyOf(store, pool), { configuration: '', ...UNKNOWN });
}
