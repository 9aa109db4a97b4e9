import { z } from 'zod';
import type { Caller } from '../../core/calls/caller';
import { hasKind, PoolwatchError } from '../../core/errors';
import { failedCheck } from '../../core/pools/access-check';
import type { Scope } from '../../core/pools/cluster';
import type { Check } from '../../core/pools/provider';
import { listOf } from '../../core/text';
import type { GoogleApi } from './api';
import { API_DISABLED } from './errors';

const projectList = z.object({
  projects: z.array(z.object({ projectId: z.string(), name: z.string().optional() })).default([]),
  nextPageToken: z.string().optional(),
});
const granted = z.object({ permissions: z.array(z.string()).default([]) });

interface Right {
  name: string;
  permissions: string[];
  role: string;
  without: string;
  /** Where it is granted, if not on the project. */
  on?: string;
}

const CONNECT: Right = {
  name: 'Reach the DNS endpoint',
  permissions: ['container.clusters.connect'],
  role: 'roles/container.viewer',
  without: "nodes cannot be watched through the cluster's DNS endpoint",
};

const RIGHTS: Right[] = [
  {
    name: 'Read pools and operations',
    permissions: [
      'container.clusters.get',
      'container.clusters.list',
      'container.operations.get',
      'container.operations.list',
    ],
    role: 'roles/container.viewer',
    without: 'operations cannot be followed or found again',
  },
  {
    name: 'Change pools',
    permissions: ['container.clusters.update'],
    role: 'roles/container.clusterAdmin',
    without: 'pools can be watched but not changed',
  },
  {
    name: 'Create pools',
    permissions: ['iam.serviceAccounts.actAs'],
    role: 'roles/iam.serviceAccountUser',
    without: "no pool can be created, unless it is granted on the nodes' service account alone",
    on: "the nodes' service account",
  },
  {
    name: 'Read machines',
    permissions: [
      'compute.instanceGroupManagers.get',
      'compute.instanceGroupManagers.list',
      'compute.instances.list',
      'compute.machineTypes.get',
    ],
    role: 'roles/compute.viewer',
    without: "machines, their times and an autoscaled pool's desired count are unknown",
  },
];

/** Where projects may not be listed, as is usual for a service account, the sign-in's own project is offered. */
export async function listProjects(
  api: GoogleApi,
  calls: Caller,
  own: () => string | undefined,
): Promise<Scope[]> {
  const path = '/v1/projects?filter=lifecycleState%3AACTIVE';
  try {
    const request = { service: 'cloudresourcemanager', project: '-', method: 'GET', path } as const;
    return (await api.pages(calls, request, projectList))
      .flatMap((page) => page.projects)
      .map(({ projectId: id, name }) => ({ provider: 'gke', id, name: name ?? id }));
  } catch (error) {
    if (!hasKind(error, 'forbidden', 'not-found', 'refused')) throw error;
    const id = own();
    if (id) return [{ provider: 'gke', id, name: id }];
    const message = `Google Cloud projects cannot be listed, so set GOOGLE_CLOUD_PROJECT or name the cluster as gke:PROJECT/LOCATION/NAME. ${error.message}`;
    throw new PoolwatchError(error.kind, message, { code: error.code });
  }
}

async function heldOf(
  api: GoogleApi,
  calls: Caller,
  project: string,
  permissions: string[],
): Promise<string[]> {
  const path = `/v1/projects/${project}:testIamPermissions`;
  const body = JSON.stringify({ permissions });
  const request = { service: 'cloudresourcemanager', project, method: 'POST', path, body } as const;
  return (await api.read(calls, request, granted)).body.permissions;
}

/** Throws if the project's roles let the user read clusters and not change them. Rights that cannot be read prove nothing. */
export async function checkMayChange(api: GoogleApi, calls: Caller, project: string): Promise<void> {
  const [read, change] = ['container.clusters.get', 'container.clusters.update'];
  const held = await heldOf(api, calls, project, [read, change]).catch((error: unknown): string[] => {
    if (error instanceof PoolwatchError) return [];
    throw error;
  });
  // The cluster has just been read, so an answer without that right is not the whole truth.
  if (!held.includes(read) || held.includes(change)) return;
  const message = `You lack the right ${change} on ${project}. Ask for roles/container.clusterAdmin.`;
  throw new PoolwatchError('forbidden', message, { code: 'PERMISSION_DENIED' });
}

export async function checkRights(
  api: GoogleApi,
  calls: Caller,
  project: string,
  { byDns }: { byDns: boolean },
): Promise<Check[]> {
  const rights = byDns ? [...RIGHTS, CONNECT] : RIGHTS;
  let held: string[];
  try {
    held = await heldOf(
      api,
      calls,
      project,
      rights.flatMap(({ permissions }) => permissions),
    );
  } catch (error) {
    const disabled = hasKind(error, 'forbidden') && API_DISABLED.test(error.code);
    const { detail, fix } = failedCheck(
      'Rights',
      error,
      disabled ? { forbidden: 'Enable the Cloud Resource Manager API to have them checked.' } : {},
    );
    return [{ name: 'Rights', status: 'warning', detail: `They could not be checked. ${detail}`, fix }];
  }
  return rights.map(({ name, permissions, role, without, on = project }) => {
    const missing = permissions.filter((permission) => !held.includes(permission));
    if (missing.length === 0) return { name, status: 'ok', detail: `Granted on ${project}.` };
    const detail = `Without ${listOf(missing)}, ${without}.`;
    return { name, status: 'warning', detail, fix: `Ask for ${role} on ${on}.` };
  });
}
