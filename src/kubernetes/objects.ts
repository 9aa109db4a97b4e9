import { z } from 'zod';
import { leavingReason, type ClusterNode } from '../core/pools/node';

/** A field that Kubernetes leaves out when it is empty. */
export const optionalText = z
  .string()
  .nullish()
  .transform((value) => value || null);

export function listOrEmpty<T>(item: z.ZodType<T>) {
  return z
    .array(item)
    .nullish()
    .transform((items) => items ?? []);
}

/** Checked in place. Every node's heartbeat brings dozens of labels, and `z.record` would copy each. */
function mapOf<T>(isValue: (value: unknown) => value is T) {
  return z.custom<Record<string, T>>(
    (map) =>
      typeof map === 'object' && map !== null && !Array.isArray(map) && Object.values(map).every(isValue),
  );
}

export const labelsSchema = mapOf((value) => typeof value === 'string')
  .nullish()
  .transform((labels) => labels ?? {});

export const metadataSchema = z.object({
  name: z.string(),
  namespace: optionalText,
  uid: z.string().default(''),
  labels: labelsSchema,
  creationTimestamp: optionalText,
  deletionTimestamp: optionalText,
});

const conditionSchema = z.object({
  type: z.string(),
  status: z.string(),
  reason: optionalText,
  message: optionalText,
  lastTransitionTime: optionalText,
  observedGeneration: z.number().optional(),
});

export type Condition = z.infer<typeof conditionSchema>;

export const conditionsSchema = listOrEmpty(conditionSchema);

export function conditionOf(conditions: Condition[], type: string): Condition | undefined {
  return conditions.find((condition) => condition.type === type);
}

/** As `Reason: message`. */
export function explanationOf(
  said: { reason: string | null; message: string | null } | undefined,
): string | null {
  return [said?.reason, said?.message?.slice(0, 300)].filter(Boolean).join(': ') || null;
}

/** Cluster API's, Oracle's and OpenShift's, whose nodes have no label for their pool. The rest are large or change often. */
const poolAnnotations = z
  .object({
    'cluster.x-k8s.io/owner-name': z.string(),
    'oci.oraclecloud.com/node-pool-id': z.string(),
    'machine.openshift.io/machine': z.string(),
  })
  .partial();

/** A problem detector gives a node a dozen conditions more. */
function onlyReadiness(conditions: unknown): unknown {
  if (!Array.isArray(conditions)) return conditions;
  return conditions.filter(
    (one: Partial<Condition> | null) => one?.type === 'Ready' || one?.type === 'NetworkUnavailable',
  );
}

export const nodeSchema = z
  .object({
    metadata: metadataSchema.extend({ annotations: poolAnnotations.nullish() }),
    spec: z
      .object({
        providerID: optionalText,
        unschedulable: z.boolean().nullish(),
        taints: listOrEmpty(z.object({ key: z.string(), effect: z.string() })),
      })
      .prefault({}),
    status: z
      .object({
        conditions: z.preprocess(onlyReadiness, conditionsSchema),
        allocatable: mapOf((amount) => typeof amount === 'string' || typeof amount === 'number').nullish(),
        nodeInfo: z.object({ kubeletVersion: optionalText }).prefault({}),
      })
      .prefault({}),
  })
  .transform(({ metadata, spec, status }): ClusterNode => {
    const readiness = conditionOf(status.conditions, 'Ready');
    const ready = readiness?.status === 'True';
    const allocatable = status.allocatable ?? {};
    return {
      name: metadata.name,
      uid: metadata.uid,
      providerId: spec.providerID,
      labels: metadata.labels,
      annotations: metadata.annotations ?? undefined,
      taints: spec.taints,
      cordoned: spec.unschedulable === true,
      leaving: leavingReason(metadata.deletionTimestamp, spec.taints),
      ready,
      notReadyReason: ready ? null : explanationOf(readiness),
      networkUnavailable: conditionOf(status.conditions, 'NetworkUnavailable')?.status === 'True',
      kubeletVersion: status.nodeInfo.kubeletVersion,
      resources: Object.keys(allocatable).filter((name) => parseFloat(String(allocatable[name])) > 0),
      readyDaemonSets: [],
      createdAt: metadata.creationTimestamp,
      readyChangedAt: readiness?.lastTransitionTime ?? null,
    };
  });
