import { z } from 'zod';
import type { Right } from '../core/pools/kubernetes';
import type { KubeApi } from './api';

export interface Permission {
  verbs: string[];
  resource: string;
  group?: string;
  subresource?: string;
}

const RIGHTS: Record<Right, Permission> = {
  'watch-nodes': { verbs: ['list', 'watch'], resource: 'nodes' },
  'read-pods': { verbs: ['list', 'watch'], resource: 'pods' },
  'read-events': { verbs: ['list'], resource: 'events' },
  'read-budgets': { verbs: ['list'], resource: 'poddisruptionbudgets', group: 'policy' },
  cordon: { verbs: ['patch'], resource: 'nodes' },
  evict: { verbs: ['create'], resource: 'pods', subresource: 'eviction' },
};

const reviewSchema = z.object({ status: z.object({ allowed: z.boolean() }) });

/** Asks about the whole cluster. A review is a POST, but stores nothing, and every user may ask for one. */
export async function isAllowed(api: KubeApi, { verbs, ...attributes }: Permission): Promise<boolean> {
  const apiVersion = 'authorization.k8s.io/v1';
  const path = `/apis/${apiVersion}/selfsubjectaccessreviews`;
  const reviews = verbs.map((verb) => {
    const body = {
      apiVersion,
      kind: 'SelfSubjectAccessReview',
      spec: { resourceAttributes: { ...attributes, verb } },
    };
    return api.json({ method: 'POST', path, body }, reviewSchema);
  });
  return (await Promise.all(reviews)).every(({ value }) => value.status.allowed);
}

export async function readRights(api: KubeApi): Promise<Record<Right, boolean>> {
  const answers = Object.entries(RIGHTS).map(async ([right, needs]) => [right, await isAllowed(api, needs)]);
  return Object.fromEntries(await Promise.all(answers)) as Record<Right, boolean>;
}
