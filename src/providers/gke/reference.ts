import { invalid } from '../../core/errors';
import type { ClusterRef } from '../../core/pools/cluster';

export interface ClusterAddress {
  project: string;
  /** A zone or a region. */
  location: string;
  name: string;
}

/** An id, which a domain may scope, or a number. */
const PROJECT = '(?:[a-z0-9][a-z0-9.-]*:)?[a-z0-9][a-z0-9-]*';
const NAME = '[a-z][a-z0-9-]*';
const SHORT = new RegExp(`^gke:(${PROJECT})/(${NAME})/(${NAME})$`);
const RESOURCE = new RegExp(`^gke:/?projects/(${PROJECT})/(?:locations|zones)/(${NAME})/clusters/(${NAME})$`);

export function addressOf(ref: ClusterRef): ClusterAddress {
  const [, project, location, name] = SHORT.exec(ref) ?? RESOURCE.exec(ref) ?? [];
  if (project && location && name) return { project, location, name };
  throw invalid(
    `"${ref}" is not a GKE cluster. Write gke:PROJECT/LOCATION/NAME in lower case, such as gke:my-project/us-central1-a/prod.`,
  );
}

export function checkProject(project: string): void {
  if (new RegExp(`^${PROJECT}$`).test(project)) return;
  throw invalid(`"${project}" is not a Google Cloud project. Give its id, such as my-project.`);
}

export function refOf({ project, location, name }: ClusterAddress): ClusterRef {
  return `gke:${project}/${location}/${name}`;
}

export function locationPath({ project, location }: ClusterAddress): string {
  return `projects/${project}/locations/${location}`;
}

export function clusterPath(address: ClusterAddress): string {
  return `${locationPath(address)}/clusters/${address.name}`;
}

/** `us-central1` for `us-central1-a`, and for itself. */
export function regionOf(location: string): string {
  return location.replace(/-[a-z]$/, '');
}
