import { z } from 'zod';
import type { Caller } from '../../core/calls/caller';
import type { ClusterRef } from '../../core/pools/cluster';
import type { Arm } from '../azure/arm';
import { activityOf } from '../azure/operation-status';
import { aksRequest } from './requests';

const poolStatesSchema = z.object({
  properties: z.object({
    agentPoolProfiles: z.array(z.object({ name: z.string(), provisioningState: z.string().nullish() })),
  }),
});

/** From the cluster's own list of its pools: that read has a bucket to itself, where the subscription's pool reads share one. */
export async function readChangingPools(
  arm: Arm,
  calls: Caller,
  ref: ClusterRef,
): Promise<Map<string, string>> {
  const { properties } = await arm.get(calls, aksRequest(ref, null), poolStatesSchema);
  return new Map(
    properties.agentPoolProfiles.flatMap(({ name, provisioningState: state }) =>
      state && activityOf(state) === 'changing' ? [[name, state]] : [],
    ),
  );
}
