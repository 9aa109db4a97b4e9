import { closest, distance } from 'fastest-levenshtein';
import pLimit from 'p-limit';
import type { Pacer } from '../core/calls/pacer';
import { hasKind, invalid, PoolwatchError, problemOf, type Problem } from '../core/errors';
import type { Cluster, ClusterRef, ProviderId, Scope } from '../core/pools/cluster';
import type { Provider } from '../core/pools/provider';
import { listOf, sameName } from '../core/text';
import {
  CONTEXTS,
  isCloudCluster,
  isContext,
  namesakeOf,
  PROVIDER_IDS,
  referenceForms,
  referenceFrom,
} from './providers';

export interface Discoverer {
  pacer: Pacer;
  providerById(id: ProviderId): Promise<Provider>;
}

export interface DiscoveryProblem extends Problem {
  provider: ProviderId;
  /** Null when the provider's scopes could not be listed. */
  scope: Scope | null;
  /** A `note` is a provider that nobody is signed in to; what is `denied` will be so next time too. */
  severity: 'note' | 'denied' | 'failure';
  /** What was thrown. Absent where only a part did not answer. */
  error?: unknown;
}

export interface FoundCluster extends Cluster {
  scope: Scope;
}

export interface DiscoveryOptions {
  providers?: ProviderId[];
  /** Only the scope with this id or name. */
  scope?: string;
  signal?: AbortSignal;
}

const SCOPES_AT_ONCE = 8;

function problemAt(provider: ProviderId, scope: Scope | null, error: unknown): DiscoveryProblem {
  const lasting = hasKind(error, 'forbidden', 'not-found', 'refused') ? 'denied' : 'failure';
  const signIn = scope === null && hasKind(error, 'sign-in') && (error.signedOut ? 'note' : 'denied');
  return { provider, scope, severity: signIn || lasting, ...problemOf(error), error };
}

/** Every provider's subscriptions, projects and kubeconfigs. Each provider fails alone. */
export async function listScopes(
  services: Discoverer,
  { providers = PROVIDER_IDS, scope, signal }: DiscoveryOptions = {},
): Promise<{ scopes: Scope[]; problems: DiscoveryProblem[] }> {
  const results = await Promise.all(
    providers.map(async (id) => {
      try {
        return { scopes: await (await services.providerById(id)).scopes(services.pacer.caller({ signal })) };
      } catch (error) {
        signal?.throwIfAborted();
        return { problem: problemAt(id, null, error) };
      }
    }),
  );
  return {
    scopes: results
      .flatMap((result) => result.scopes ?? [])
      .filter(({ id, name }) => scope === undefined || sameName(id, scope) || sameName(name, scope)),
    problems: results.flatMap((result) => result.problem ?? []),
  };
}

export async function clustersOf(
  services: Discoverer,
  scope: Scope,
  signal?: AbortSignal,
  onPartial?: (problem: DiscoveryProblem) => void,
): Promise<FoundCluster[]> {
  const provider = await services.providerById(scope.provider);
  const clusters = await provider.clusters(services.pacer.caller({ signal }), scope, (problem) =>
    onPartial?.({ provider: scope.provider, scope, severity: 'failure', ...problem }),
  );
  return clusters.map((cluster) => ({ ...cluster, scope }));
}

/** The clusters of every scope. Each scope fails alone. */
export async function listClusters(
  services: Discoverer,
  options: DiscoveryOptions = {},
): Promise<{ clusters: FoundCluster[]; scopes: Scope[]; problems: DiscoveryProblem[] }> {
  const { scopes, problems } = await listScopes(services, options);
  const found = await pLimit(SCOPES_AT_ONCE).map(scopes, (scope) =>
    clustersOf(services, scope, options.signal, (problem) => problems.push(problem)).catch(
      (error: unknown) => {
        options.signal?.throwIfAborted();
        problems.push(problemAt(scope.provider, scope, error));
        return [];
      },
    ),
  );
  return { clusters: found.flat(), scopes, problems };
}

const LOOPBACK = ['127.0.0.1', 'localhost', '[::1]'];

/** A context on loopback goes through a tunnel, so only its name says where it leads. */
export function pointsAt(context: Pick<Cluster, 'name' | 'apiHosts'>, cluster: Cluster): boolean {
  if (context.apiHosts.some((host) => LOOPBACK.includes(host)))
    return sameName(context.name, cluster.name) || namesakeOf(context.name) === cluster.ref;
  return context.apiHosts.some((host) => cluster.apiHosts.some((other) => sameName(host, other)));
}

/** Leaves out each context that is named after a cluster of these scopes and leads to it. Only such scopes are listed. */
export async function withoutAliases(
  listed: Cluster[],
  scopes: Scope[],
  list: (scope: Scope) => Promise<Cluster[]>,
): Promise<Cluster[]> {
  const named = listed.flatMap(({ ref, name }) => (isContext(ref) ? (namesakeOf(name) ?? []) : []));
  const holding = scopes.filter(({ provider, id }) =>
    named.some((ref) => ref.startsWith(`${provider}:${id}/`)),
  );
  const clusters = (await Promise.all(holding.map((scope) => list(scope).catch(() => [])))).flat();
  return listed.filter((context) => !clusters.some((cluster) => pointsAt(context, cluster)));
}

/** The cloud clusters that the user's kubeconfig points at, each with the names of those contexts. */
export async function matchKubeconfig<C extends Cluster>(
  services: Discoverer,
  clusters: readonly C[],
  signal?: AbortSignal,
): Promise<{ cluster: C; contexts: string[] }[]> {
  const { clusters: contexts } = await listClusters(services, { providers: [CONTEXTS], signal });
  return clusters
    .filter((cluster) => !isContext(cluster.ref))
    .map((cluster) => ({
      cluster,
      contexts: contexts.filter((context) => pointsAt(context, cluster)).map(({ name }) => name),
    }))
    .filter((match) => match.contexts.length > 0);
}

export function describeProblem({ provider, scope, message }: DiscoveryProblem): string {
  return `${provider}${scope ? ` in ${scope.name}` : ''}: ${message}`;
}

function noSuchCluster(name: string, clusters: Cluster[], problems: DiscoveryProblem[]): PoolwatchError {
  const names = [...new Set(clusters.map((cluster) => cluster.name))];
  const nearest = names.length > 0 ? closest(name, names) : '';
  const advice =
    nearest && distance(name, nearest) <= 2
      ? `Did you mean "${nearest}"?`
      : `${names.length > 0 ? `Choose among ${listOf(names)}, or give` : 'Give'} a full reference: ${referenceForms()}.`;
  const lines = [
    `No cluster named "${name}" was found. ${advice}`,
    ...problems.slice(0, 5).map(describeProblem),
  ];
  const cutOff = problems.some(({ code }) => code === 'Unreachable' || code === 'NoAnswer');
  const passing = problems.find(
    ({ severity, error }) => severity === 'failure' || (severity === 'denied' && hasKind(error, 'sign-in')),
  );
  return new PoolwatchError(cutOff ? 'unreachable' : 'not-found', lines.join('\n'), {
    cause: passing?.error,
  });
}

/**
 * The full reference for a reference, a cloud's own name for a cluster or a bare name; only the last needs discovery.
 * When a place that could hold a namesake failed to answer, `onDoubt` is told, and without it this throws.
 * With `forNodes`, a context goes before a namesake that has no Kubernetes of its own.
 */
export async function resolveCluster(
  services: Discoverer,
  typed: string,
  {
    signal,
    onDoubt,
    forNodes,
  }: { signal?: AbortSignal; onDoubt?: (doubt: string) => void; forNodes?: boolean } = {},
): Promise<ClusterRef> {
  const name = typed.trim();
  const full = referenceFrom(name);
  if (full !== null) return full;
  if (name === '' || /[:/]/.test(name))
    throw invalid(`"${name.slice(0, 200)}" is not a cluster. Give its name, or ${referenceForms()}.`);

  const { clusters, problems } = await listClusters(services, { signal });
  const all = clusters.filter((cluster) => sameName(cluster.name, name));
  const withNodes = all.filter(({ ref }) => isContext(ref) || isCloudCluster(ref));
  const named = forNodes && all.some(({ ref }) => isContext(ref)) ? withNodes : all;
  // A cloud's tool may name a context after its cluster, and the two are one.
  const distinct = named.filter(
    (cluster) =>
      !isContext(cluster.ref) || !named.some((other) => !isContext(other.ref) && pointsAt(cluster, other)),
  );
  const refs = [...new Set(distinct.map(({ ref }) => ref))];
  const [ref] = refs;
  if (ref === undefined) throw noSuchCluster(name, clusters, problems);
  if (refs.length > 1)
    throw invalid(`Several clusters are named "${name}". Give the full reference: ${listOf(refs)}.`);

  const failure = problems.find(({ severity }) => severity === 'failure');
  if (!failure) return ref;
  const doubt = `"${name}" may not be the only cluster of that name, since a search failed (${describeProblem(failure)})`;
  if (!onDoubt) throw invalid(`${doubt} Give the full reference: ${ref}`);
  onDoubt(`${doubt} Using ${ref}.`);
  return ref;
}
