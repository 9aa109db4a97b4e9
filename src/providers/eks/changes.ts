import { createHash } from 'node:crypto';
import { z } from 'zod';
import type { Caller } from '../../core/calls/caller';
import { hasKind, invalid, PoolwatchError } from '../../core/errors';
import { UPDATE_LABEL, type Change, type ChangeOf } from '../../core/pools/change';
import type { Pool } from '../../core/pools/pool';
import type { ChangeContext, CheckedChange, Submission } from '../../core/pools/provider';
import type { Rollout } from '../../core/pools/rollout';
import { eksRequest, type AwsApi } from './api';
import { newGroupBody } from './new-group';
import { groupOperation, tagOperation, updateOperation, updateStatus } from './operations';
import { factsOf, issuesOf, taintsOf } from './pools';
import { addressOf, clusterPath, groupPath } from './reference';
import { latestRelease } from './versions';
import { clusterAnswer, groupAnswer, updateAnswer } from './wire';

/** EKS waits this long between draining a node and terminating it. */
const SOAK_SECONDS = 60;
const MOST_AT_ONCE = 100;

const newGroup = z.looseObject({
  scalingConfig: z.object({ desiredSize: z.number(), minSize: z.number(), maxSize: z.number() }),
  instanceTypes: z.array(z.string()).default([]),
  subnets: z.array(z.string()),
  capacityType: z.string().optional(),
  amiType: z.string().optional(),
  diskSize: z.number().optional(),
  version: z.coerce.string().optional(),
  labels: z.record(z.string(), z.coerce.string()).optional(),
  taints: z
    .array(z.object({ key: z.string(), value: z.string().optional(), effect: z.string() }))
    .default([]),
  tags: z.record(z.string(), z.coerce.string()).optional(),
});

/** What a new group will be, once the fields that were set by path are applied. */
export function plannedGroup(change: ChangeOf<'create'>, context: ChangeContext) {
  const { data, error } = newGroup.safeParse(newGroupBody(change, context));
  if (data) return data;
  throw invalid(`${error.issues[0]?.path.join('.') ?? ''} has the wrong type. Set it as JSON of EKS's type.`);
}

export function rolloutOf(pool: Pool): Rollout {
  const { updateConfig = {}, subnets } = factsOf(pool).wire;
  const { maxUnavailable = 1, maxUnavailablePercentage: percent, updateStrategy } = updateConfig;
  const nodes = pool.desired ?? 0;
  const asked = percent === undefined ? maxUnavailable : Math.floor((nodes * percent) / 100);
  const batchNodes = Math.min(MOST_AT_ONCE, Math.max(1, asked));
  const surge = Math.max(batchNodes, 2 * (pool.zones.length || subnets.length));
  return {
    order: 'surge-once',
    groups: [nodes],
    batchNodes,
    extraNodes: updateStrategy === 'MINIMAL' || nodes === 0 ? 0 : surge,
    batchSoakSeconds: SOAK_SECONDS,
    soakSeconds: 0,
  };
}

function scalingFor(change: ChangeOf<'scale' | 'autoscale'>, pool: Pool) {
  if (change.action === 'scale') return { desiredSize: change.count };
  if (!change.bounds)
    throw invalid(
      `Every node group has a minimum and a maximum, so ${pool.name}'s cannot be turned off. To hold its count, make them equal.`,
    );
  const { min: minSize, max: maxSize } = change.bounds;
  if (maxSize < 1) throw invalid("A node group's maximum is 1 or more. Raise it.");
  const within = (count: number) => count >= minSize && count <= maxSize;
  const stated = factsOf(pool).wire.scalingConfig.desiredSize;
  const count = pool.desired ?? stated;
  // Sending a count that need not move could undo an autoscaler's latest change.
  if (within(count) && within(stated)) return { minSize, maxSize };
  return { minSize, maxSize, desiredSize: Math.min(maxSize, Math.max(minSize, count)) };
}

export function checkChange(change: Change, context: ChangeContext): CheckedChange {
  const { pool } = context;
  if (change.action === 'create') {
    const group = plannedGroup(change, context);
    const { desiredSize: count, minSize: min, maxSize: max } = group.scalingConfig;
    const { amiType: osSku, diskSize: diskGiB, version, labels, tags } = group;
    const spot = group.capacityType === 'SPOT';
    const taints = taintsOf(group);
    const newPool = { autoscale: { min, max }, spot, osSku, diskGiB, version, labels, taints, tags };
    const settings = { ...group, capacityType: group.capacityType ?? 'ON_DEMAND' };
    return { count, size: group.instanceTypes[0], newPool, settings, warnings: [] };
  }
  if (change.action === 'update' || !pool) return { warnings: [] };
  if (change.action === 'delete') return { ignoresBudgets: true, warnings: [] };
  if (change.action === 'upgrade') {
    if ((change.maxSurge ?? change.maxUnavailable ?? change.strategy) !== undefined)
      throw invalid(
        `EKS takes an upgrade's pace from the group's updateConfig. Leave out the surge options, or change that first.`,
      );
    const { extraNodes } = rolloutOf(pool);
    // The surge is "up to" twice the zones, and a small group is given less.
    return { extraNodes: { most: extraNodes, fewest: Math.min(1, extraNodes) }, warnings: [] };
  }
  if (change.action !== 'scale' && change.action !== 'autoscale')
    throw invalid(`A node group does not support ${change.action}.`);
  const { desiredSize: count } = scalingFor(change, pool);
  const removed = count === undefined ? 0 : (pool.desired ?? 0) - count;
  const unmanaged = `No autoscaler is seen to manage ${pool.name}, so these are only limits on its count.`;
  const warnings = change.action === 'autoscale' && !pool.autoscale ? [unmanaged] : [];
  if (removed <= 0) return { count, warnings };
  return { count, ...(count === 0 ? { ignoresBudgets: true } : { removesUndrained: removed }), warnings };
}

/** The same for the same request of one operation, so that EKS can tell a copy that arrives twice. */
function tokenOf(requestId: string, body: object): string {
  return createHash('sha256')
    .update(`${requestId} ${JSON.stringify(body)}`)
    .digest('hex');
}

async function updateOf(api: AwsApi, calls: Caller, change: Change, pool: Pool): Promise<[string, object]> {
  if (change.action === 'scale' || change.action === 'autoscale')
    return ['update-config', { scalingConfig: scalingFor(change, pool) }];
  if (change.action !== 'upgrade') throw invalid(`A node group does not support ${change.action}.`);
  // Without a version, EKS would move the group to the cluster's.
  const version = change.image ? pool.version : change.to;
  if (!version) throw invalid(`The version to upgrade ${pool.name} to is unknown. Name one.`);
  const release = change.image ? { releaseVersion: (await latestRelease(api, calls, pool)).release } : {};
  return ['update-version', { version, ...release, force: false }];
}

export async function submitChange(
  api: AwsApi,
  calls: Caller,
  change: Change,
  context: ChangeContext,
  requestId: string,
): Promise<Submission> {
  const { cluster, pool } = context;
  const address = addressOf(cluster.ref);
  const { region } = address;
  const post = (path: string, body: object) =>
    eksRequest(region, 'POST', path, { ...body, clientRequestToken: tokenOf(requestId, body) });

  if (change.action === 'create') {
    const request = post(`${clusterPath(address)}/node-groups`, newGroupBody(change, context));
    const answer = await api.write(calls, request, groupAnswer);
    return { ...groupOperation('create', answer.body), correlationId: answer.requestId };
  }
  if (change.action === 'update' || !pool) {
    const { arn } = (await api.read(calls, eksRequest(region, 'GET', clusterPath(address)), clusterAnswer))
      .body;
    const tags = { [UPDATE_LABEL]: requestId };
    const request = eksRequest(region, 'POST', `/tags/${encodeURIComponent(arn)}`, { tags });
    const answer = await api.write(calls, request, z.object({}));
    return { ...tagOperation(requestId), correlationId: answer.requestId, status: { state: 'succeeded' } };
  }
  const path = groupPath(address, pool.name);
  if (change.action === 'delete') {
    const answer = await api.write(calls, eksRequest(region, 'DELETE', path), groupAnswer);
    return { ...groupOperation('delete', answer.body), correlationId: answer.requestId };
  }
  const [route, body] = await updateOf(api, calls, change, pool);
  try {
    const answer = await api.write(calls, post(`${path}/${route}`, body), updateAnswer);
    const status = updateStatus(answer.body);
    return { ...updateOperation(answer.body, pool.name), correlationId: answer.requestId, status };
  } catch (error) {
    // A broken group gets the same answer as a busy one, and waiting would not help.
    if (!hasKind(error, 'busy') || pool.activity !== 'failed') throw error;
    const message = `${error.message} Repair ${pool.name} first. ${issuesOf(factsOf(pool).wire) ?? ''}`;
    throw new PoolwatchError('refused', message.trim(), { code: error.code });
  }
}
