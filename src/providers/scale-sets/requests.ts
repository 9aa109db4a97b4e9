import type { Bucket } from '../../core/calls/caller';
import type { ClusterRef } from '../../core/pools/cluster';
import type { ArmRequest } from '../azure/arm';
import { groupPlace } from '../azure/references';

/** The version that the SDK's own calls use. */
export const API_VERSION = 'api-version=2026-03-01';

/** A call to Compute within a resource group; `query` begins with `&`. */
export function computeRequest(ref: ClusterRef, beneath: string, buckets: Bucket[], query = ''): ArmRequest {
  const { subscription, group, path } = groupPlace(ref);
  const url = `${path}/providers/Microsoft.Compute/${beneath}?${API_VERSION}${query}`;
  return { url, subscription, subject: `the scale sets of ${group}`, buckets };
}

export function setRequest(
  ref: ClusterRef,
  name: string,
  beneath: string,
  buckets: Bucket[],
  query = '',
): ArmRequest {
  const path = `virtualMachineScaleSets/${encodeURIComponent(name)}${beneath}`;
  return { ...computeRequest(ref, path, buckets, query), subject: `the scale set ${name}` };
}
