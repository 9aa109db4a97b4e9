import { z } from 'zod';
import type { KubeApi } from './api';
import { labelsSchema, listOrEmpty, metadataSchema } from './objects';
import type { Pod } from './pods';

const selectorSchema = z.object({
  matchLabels: labelsSchema,
  matchExpressions: listOrEmpty(
    z.object({ key: z.string(), operator: z.string(), values: listOrEmpty(z.string()) }),
  ),
});

const budgetSchema = z.object({
  metadata: metadataSchema,
  spec: z.object({ selector: selectorSchema.nullish() }).prefault({}),
  status: z.object({ disruptionsAllowed: z.number().default(0) }).prefault({}),
});

type Budget = z.infer<typeof budgetSchema>;

/** An empty selector takes every pod of the namespace, and a missing one takes none. */
function covers({ metadata, spec: { selector } }: Budget, { namespace, labels }: Pod): boolean {
  if (!selector || metadata.namespace !== namespace) return false;
  return (
    Object.entries(selector.matchLabels).every(([key, value]) => labels[key] === value) &&
    selector.matchExpressions.every(({ key, operator, values }) => {
      const value = labels[key];
      const found = value !== undefined && (!operator.endsWith('In') || values.includes(value));
      return found === (operator === 'In' || operator === 'Exists');
    })
  );
}

/** Gives the budgets that keep a pod from being evicted: one that allows nothing, or several, which always do. */
export async function readBlockers(api: KubeApi, signal?: AbortSignal): Promise<(pod: Pod) => string[]> {
  const budgets = await api.list({ path: '/apis/policy/v1/poddisruptionbudgets', signal }, budgetSchema);
  return (pod) => {
    const covering = budgets.filter((budget) => covers(budget, pod));
    return covering
      .filter(({ status }) => covering.length > 1 || status.disruptionsAllowed < 1)
      .map(({ metadata }) => `${pod.namespace}/${metadata.name}`);
  };
}
