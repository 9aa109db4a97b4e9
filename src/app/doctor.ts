import { hasKind } from '../core/errors';
import { failedCheck, NETWORK_FIX, type Fixes } from '../core/pools/access-check';
import { shortName, type Cluster, type ClusterRef } from '../core/pools/cluster';
import { foreignContext } from '../core/pools/context-check';
import type { KubeCluster, Right } from '../core/pools/kubernetes';
import type { ClusterNode } from '../core/pools/node';
import type { Check } from '../core/pools/provider';
import type { Services } from '../core/services';
import { plural } from '../core/text';
import type { KubeChoice } from '../core/measure/events';
import type { Engine } from './engine';
import type { WiredServices } from './services';
import { cloudChecks } from './sign-ins';
import { nameCluster, type User } from './user';

export interface DoctorReport {
  /** Null for the checks of every sign-in. */
  cluster: ClusterRef | null;
  /** No check failed; warnings may remain. */
  ok: boolean;
  checks: Check[];
}

export interface DoctorOptions {
  kube?: KubeChoice;
  signal?: AbortSignal;
}

const RIGHTS: Record<Right, { name: string; use: string; grant: string }> = {
  'watch-nodes': { name: 'Watch nodes', use: 'the node clock', grant: 'list and watch on nodes' },
  'read-pods': {
    name: 'Read pods',
    use: 'pod waits and DaemonSet readiness',
    grant: 'list and watch on pods',
  },
  'read-events': { name: 'Read events', use: 'saying why a node waits', grant: 'list on events' },
  'read-budgets': {
    name: 'Read disruption budgets',
    use: 'naming what blocks a drain',
    grant: 'list on poddisruptionbudgets.policy',
  },
  cordon: { name: 'Cordon nodes', use: 'removing chosen machines', grant: 'patch on nodes' },
  evict: { name: 'Evict pods', use: 'removing chosen machines', grant: 'create on pods/eviction' },
};

const KUBERNETES_FIX = `${NETWORK_FIX} For a private cluster, name a context that reaches it.`;
const KUBERNETES_FIXES: Fixes = {
  unreachable: KUBERNETES_FIX,
  'no-answer': KUBERNETES_FIX,
  invalid: 'Check the kubeconfig and the context that were named.',
};

const anyFailed = (checks: Check[]) => checks.some(({ status }) => status === 'failed');

/** An expected failure becomes a failed check, so that the checks before it are still reported. */
async function attempt(
  name: string,
  work: () => Promise<Check[]>,
  signal?: AbortSignal,
  fixes?: Fixes,
): Promise<Check[]> {
  try {
    return await work();
  } catch (error) {
    signal?.throwIfAborted();
    return [failedCheck(name, error, fixes)];
  }
}

function checkOf(right: Right, held: boolean): Check {
  const { name, use, grant } = RIGHTS[right];
  if (held) return { name, status: 'ok', detail: `Allowed, for ${use}.` };
  return {
    name,
    status: right === 'watch-nodes' ? 'failed' : 'warning',
    detail: `Not allowed; it is needed for ${use}.`,
    fix: `Bind a ClusterRole that grants ${grant}.`,
  };
}

async function rightsChecks(kube: KubeCluster): Promise<Check[]> {
  const held = await kube.rights().catch((error: unknown) => {
    if (hasKind(error, 'not-found', 'forbidden', 'refused')) return null;
    throw error;
  });
  if (!held) {
    const detail = 'The API server does not say which rights this user has.';
    return [
      { name: 'Kubernetes rights', status: 'warning', detail, fix: 'Ask with "kubectl auth can-i --list".' },
    ];
  }
  return (Object.keys(RIGHTS) as Right[]).map((right) => checkOf(right, held[right]));
}

async function contextChecks(
  services: Services,
  cluster: Cluster,
  { kube }: DoctorOptions,
  nodes: ClusterNode[] | undefined,
): Promise<Check[]> {
  const foreign = nodes && (await foreignContext(services, cluster, kube, nodes));
  if (!foreign) return [];
  const fix = 'Name or link another context; "kubectl config get-contexts" lists them.';
  return [{ name: 'Context', status: 'failed', detail: foreign.message, fix }];
}

async function kubernetesChecks(
  services: Services,
  cluster: Cluster,
  options: DoctorOptions,
): Promise<Check[]> {
  const name = 'Kubernetes API';
  const { signal } = options;
  const kube = await services.kubernetes(cluster, options.kube ?? {});
  if (!kube) {
    const detail = 'No context is linked, so nodes are neither timed nor drained.';
    return [{ name, status: 'warning', detail, fix: 'Name the kubeconfig context that its machines join.' }];
  }
  let detail = `${kube.server} answers`;
  let denied: Check[] = [];
  let nodes: ClusterNode[] | undefined;
  try {
    const watch = await kube.watchNodes({ changes: () => undefined }, { precise: false, signal });
    nodes = watch.items();
    detail += `, with ${plural(nodes.length, 'node')}`;
    watch.close();
  } catch (error) {
    if (!hasKind(error, 'forbidden')) throw error;
    denied = [checkOf('watch-nodes', false)];
  }
  const rights = await rightsChecks(kube).catch((error: unknown) => {
    // A watch that was already open says nothing of whether the credential still works.
    if (hasKind(error, 'sign-in')) throw error;
    return [failedCheck('Kubernetes rights', error, KUBERNETES_FIXES)];
  });
  const others = rights.filter((right) => right.name !== denied[0]?.name);
  const context = await attempt('Context', () => contextChecks(services, cluster, options, nodes), signal);
  return [{ name, status: 'ok', detail: `${detail}.` }, ...context, ...denied, ...others];
}

/** Who is signed in, what is reachable and which rights are missing, with the fix for each. It changes nothing. */
export async function examine(
  services: Services,
  ref: ClusterRef,
  options: DoctorOptions = {},
): Promise<DoctorReport> {
  const { signal } = options;
  const provider = await services.provider(ref);
  const calls = services.pacer.caller({ signal });
  const reading = provider.cluster(calls, ref);
  // A malformed reference is bad input, not a finding.
  const cluster = await reading.catch((error: unknown) => {
    if (hasKind(error, 'invalid')) throw error;
    return null;
  });
  const checks = await attempt(provider.cloud, () => provider.doctor(calls, ref), signal);
  if (cluster) {
    const readOnly = services.readOnly(cluster.ref) ?? cluster.readOnly;
    if (readOnly !== null) checks.push({ name: 'Changes', status: 'warning', detail: readOnly });
    checks.push(
      ...(await attempt(
        'Kubernetes API',
        () => kubernetesChecks(services, cluster, options),
        signal,
        KUBERNETES_FIXES,
      )),
    );
  } else if (!anyFailed(checks)) {
    checks.push(...(await attempt('Cluster', () => reading.then(() => []), signal)));
  }
  return { cluster: cluster?.ref ?? ref, ok: !anyFailed(checks), checks };
}

/** Only the current context is contacted, since each may run a sign-in program. */
async function kubeconfigChecks(services: WiredServices, { kube, signal }: DoctorOptions): Promise<Check[]> {
  const name = 'Kubeconfig';
  const connector = await services.connector();
  const contexts = await connector.contexts(kube?.kubeconfig);
  if (contexts.length === 0) {
    const fix = 'Put one in ~/.kube/config, or name it in KUBECONFIG.';
    return [{ name, status: 'warning', detail: 'None with a context was found.', fix }];
  }
  const context = kube?.context ?? contexts.find(({ current }) => current || contexts.length === 1)?.name;
  const detail = `It has ${plural(contexts.length, 'context')}.`;
  if (context === undefined)
    return [{ name, status: 'ok', detail: `${detail} None is current, so name one to have it checked.` }];
  const own = `Context ${context}`;
  const reach = async (): Promise<Check[]> => {
    const client = await connector.forContext({ ...kube, context });
    const lacking = (await rightsChecks(client)).filter(({ status }) => status !== 'ok');
    return [{ name: own, status: 'ok', detail: `${client.server} answers.` }, ...lacking];
  };
  return [{ name, status: 'ok', detail }, ...(await attempt(own, reach, signal))];
}

/** For someone who has no cluster to name: the kubeconfig and each cloud's sign-in. It fails if none of them works. */
export async function examineSignIns(
  services: WiredServices,
  options: DoctorOptions = {},
): Promise<DoctorReport> {
  const { signal } = options;
  const checks = (
    await Promise.all([
      attempt('Kubeconfig', () => kubeconfigChecks(services, options), signal),
      cloudChecks(services, signal),
    ])
  ).flat();
  if (checks.every(({ status }) => status === 'warning')) {
    const fix = 'Follow one of the fixes above, or try the sandbox, which needs no account.';
    checks.push({ name: 'Clusters', status: 'failed', detail: 'None can be reached.', fix });
  }
  return { cluster: null, ok: !anyFailed(checks), checks };
}

/** Checks the cluster that the user wrote, or with none every sign-in. So it does where a sign-in hides that cluster. */
export async function runDoctor(
  engine: Engine,
  { cluster, kube }: { cluster?: string; kube?: KubeChoice },
  user: User,
): Promise<DoctorReport> {
  const { services } = engine;
  const signIns = () =>
    user.wait('Checking your sign-ins', (signal) => examineSignIns(services, { kube, signal }));
  if (cluster === undefined) return signIns();
  let ref: ClusterRef;
  try {
    ref = await nameCluster(engine, cluster, 'read', user);
  } catch (error) {
    if (!hasKind(error, 'not-found', 'unreachable')) throw error;
    const report = await signIns();
    if (report.ok) throw error;
    const [detail = ''] = error.message.split('\n');
    return { ...report, checks: [{ name: 'Cluster', status: 'failed', detail }, ...report.checks] };
  }
  return user.wait(`Checking access to ${shortName(ref)}`, (signal) =>
    examine(services, ref, { kube, signal }),
  );
}
