import { invalid } from '../../core/errors';
import type { ClusterRef } from '../../core/pools/cluster';

/** A resource group, or a cluster in one. */
export interface Place {
  ref: ClusterRef;
  subscription: string;
  group: string;
  name: string;
  /** Its resource id, encoded for a URL. */
  path: string;
}

const SUBSCRIPTION = '([\\w-]{1,64})';
const GROUP = '([\\p{L}\\p{N}_().-]{0,89}[\\p{L}\\p{N}_()-])';
const CLUSTER = '([\\w-]{1,63})';
const GROUP_ID = `/subscriptions/${SUBSCRIPTION}/resourceGroups/${GROUP}`;
const CLUSTERS = 'providers/Microsoft.ContainerService/managedClusters';

const forms = (...patterns: string[]) => patterns.map((pattern) => new RegExp(`^${pattern}$`, 'iu'));
const CLUSTER_FORMS = forms(
  `aks:${SUBSCRIPTION}/${GROUP}/${CLUSTER}`,
  `aks:${GROUP_ID}/${CLUSTERS}/${CLUSTER}/?`,
);
const GROUP_FORMS = forms(`vmss:${SUBSCRIPTION}/${GROUP}`, `vmss:${GROUP_ID}(?:/.*)?`);

function partsOf(ref: string, patterns: RegExp[], expected: string) {
  const [, subscription, group, name] = patterns.map((form) => form.exec(ref)).find(Boolean) ?? [];
  if (!subscription || !group) throw invalid(`"${ref}" is not a full reference. Write ${expected}.`);
  const path = `/subscriptions/${subscription}/resourceGroups/${encodeURIComponent(group)}`;
  return { subscription, group, name: name ?? group, path };
}

/** From `aks:SUBSCRIPTION/GROUP/NAME`, or `aks:` and a resource id. */
export function clusterPlace(ref: string): Place {
  const parts = partsOf(ref, CLUSTER_FORMS, 'aks:SUBSCRIPTION/GROUP/NAME');
  const { subscription, group, name, path } = parts;
  return { ...parts, ref: `aks:${subscription}/${group}/${name}`, path: `${path}/${CLUSTERS}/${name}` };
}

/** From `vmss:SUBSCRIPTION/GROUP`, or `vmss:` and the id of the group or of anything in it. */
export function groupPlace(ref: string): Place {
  const parts = partsOf(ref, GROUP_FORMS, 'vmss:SUBSCRIPTION/GROUP');
  return { ...parts, ref: `vmss:${parts.subscription}/${parts.group}` };
}

export function lastSegment(id: string): string {
  return id.slice(id.lastIndexOf('/') + 1);
}
