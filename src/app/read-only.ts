import { hasKind, invalid, messageOf } from '../core/errors';
import { shortName, type Cluster, type ClusterRef, type ProviderId } from '../core/pools/cluster';
import type { Services } from '../core/services';
import { sameName } from '../core/text';
import type { KubeChoice } from '../core/measure/events';
import type { KubeConnector, KubeContext } from '../kubernetes/connector';
import { PROVIDERS } from '../providers/registry';
import { describeProblem, listClusters, pointsAt, type Discoverer } from './discovery';
import { contextRef, CONTEXTS, isContext, scopeNouns } from './providers';
import { canonicalRef, parsePattern, type ReadOnlyPattern } from './read-only-patterns';

type Needs = Discoverer &
  Pick<Services, 'clock' | 'settings' | 'kubeChoice'> & { connector(): Promise<KubeConnector> };
type Listing = Awaited<ReturnType<typeof listClusters>>;

/** The check comes before every request, and a listing of every cluster should not. */
const LISTING_SECONDS = 300;
const SIGNED_OUT_SECONDS = 15;

const hostOf = ({ server }: KubeContext) => (URL.canParse(server) ? new URL(server).hostname : '');

function leadsTo(context: KubeContext, cluster: Cluster): boolean {
  return pointsAt({ name: context.name, apiHosts: [hostOf(context)] }, cluster);
}

/** The port and the path count: a gateway or a laptop serves many clusters on one host. */
function apiOf({ server }: KubeContext): string {
  const address = URL.canParse(server) ? new URL(server).href : server;
  return address.replace(/\/$/, '').replace(/\/\/(localhost|\[::1\])(?=[:/]|$)/, '//127.0.0.1');
}

function reasonAgainst(patterns: ReadOnlyPattern[], ref: ClusterRef, aliases: ClusterRef[]): string | null {
  for (const name of [ref, ...aliases]) {
    const subject =
      name === ref ? shortName(ref) : `${shortName(ref)} shares its Kubernetes API with ${name}, which`;
    const sure = patterns.find((pattern) => pattern.matches(name));
    if (sure)
      return `${subject} is marked read-only by the pattern "${sure.text}". Remove it from the read-only clusters to change it.`;
    const unsure = patterns.find((pattern) => pattern.mayMatch(name));
    if (unsure)
      return `${subject} may be marked read-only by the pattern "${unsure.text}". Write the ${scopeNouns()} by its id, both there and in ${name}.`;
  }
  return null;
}

/** Holds a cluster's every name against the user's read-only patterns, as they are at that moment. */
export class ReadOnlyGuard {
  private readonly parsed = new Map<string, ReadOnlyPattern>();
  private readonly listings = new Map<ProviderId, { at: number; listing: Promise<Listing> }>();

  constructor(private readonly services: Needs) {}

  /** Goes by the reference and its linked context alone, and so reads nothing. */
  reason(ref: ClusterRef): string | null {
    try {
      const { context } = this.services.kubeChoice(ref);
      return reasonAgainst(this.patterns(), ref, context === undefined ? [] : [contextRef(context)]);
    } catch (error) {
      if (hasKind(error, 'invalid')) return error.message;
      throw error;
    }
  }

  async check(cluster: Cluster, asked: KubeChoice): Promise<void> {
    const refuseIfProtected = (aliases: ClusterRef[]) => {
      const reason = reasonAgainst(this.patterns(), cluster.ref, aliases);
      if (reason !== null) throw invalid(reason);
    };
    if (this.patterns().length === 0) return;
    refuseIfProtected([]);
    const { used, all } = await this.contextsOf(cluster, asked);
    const isCloud = !isContext(canonicalRef(cluster.ref));
    const namesFor = (clusters: Cluster[]) => {
      const direct = all.filter((context) => clusters.some((other) => leadsTo(context, other)));
      const apis = new Set([...used, ...direct].map(apiOf));
      const contexts = all.filter((context) => apis.has(apiOf(context))).map(({ name }) => name);
      const refs = clusters.map(({ ref }) => ref);
      return [...refs, ...contexts.map((name) => contextRef(name)), ...this.linkedTo(contexts)];
    };
    const known = isCloud ? [cluster] : [];
    refuseIfProtected(namesFor(known));
    const unplaced = used.filter((context) => !known.some((other) => leadsTo(context, other)));
    if (unplaced.length === 0) return;
    const apis = new Set(unplaced.map(apiOf));
    const behind = await this.clustersBehind(all.filter((context) => apis.has(apiOf(context))));
    refuseIfProtected(namesFor([...known, ...behind]));
  }

  private patterns(): ReadOnlyPattern[] {
    const texts = this.services.settings().readOnlyClusters.filter((text) => text.trim() !== '');
    return texts.map((text) => {
      const pattern = this.parsed.get(text) ?? parsePattern(text);
      this.parsed.set(text, pattern);
      return pattern;
    });
  }

  /** The contexts through which the change would reach Kubernetes, and all that the user has. */
  private async contextsOf(cluster: Cluster, asked: KubeChoice) {
    const { context, kubeconfig } = this.services.kubeChoice(cluster.ref, asked);
    const connector = await this.services.connector();
    const usual = await connector.contexts().catch((error: unknown) => {
      const pattern = this.patterns().find(({ providers }) => providers.includes(CONTEXTS));
      if (!pattern) return [];
      throw invalid(`The read-only pattern "${pattern.text}" cannot be checked. ${messageOf(error)}`);
    });
    const named = kubeconfig === undefined ? usual : await connector.contexts(kubeconfig);
    const implied = () =>
      named.find((other) => cluster.apiHosts.some((host) => sameName(host, hostOf(other)))) ??
      named.find(({ current }) => current);
    const chosen =
      context === undefined && kubeconfig !== undefined
        ? implied()
        : named.find(({ name }) => name === context);
    const own = usual.find(({ name }) => contextRef(name) === cluster.ref);
    return {
      used: [own, chosen].filter((used) => used !== undefined),
      all: [...new Set([...usual, ...named])],
    };
  }

  /** The clusters that a pattern names in full, and that the user has linked to one of these contexts. */
  private linkedTo(contexts: string[]): ClusterRef[] {
    return this.patterns()
      .flatMap(({ globs }) => globs)
      .filter((ref) => contexts.some((name) => name === this.services.kubeChoice(ref).context));
  }

  /** Asks only the clouds that a pattern could mean. Throws if one that may hold the cluster cannot tell. */
  private async clustersBehind(contexts: KubeContext[]): Promise<Cluster[]> {
    const found: Cluster[] = [];
    let doubt: string | undefined;
    for (const { id: cloud, apiDomain } of PROVIDERS) {
      if (!apiDomain) continue;
      const named = this.patterns().some(({ providers }) => providers.includes(cloud));
      // A name, or another context, may lead to a cluster of any cloud.
      const open = this.patterns().some(({ providers }) => providers.every((id) => id === CONTEXTS));
      if (!named && !open) continue;
      const { clusters, problems } = await this.listing(cloud);
      found.push(...clusters.filter((cluster) => contexts.some((context) => leadsTo(context, cluster))));
      const isItsHost = named && contexts.some((context) => apiDomain.test(hostOf(context)));
      const problem = problems.find(
        ({ severity, error }) => severity === 'failure' || (hasKind(error, 'sign-in') && isItsHost),
      );
      doubt ??= problem && describeProblem(problem);
    }
    if (found.length > 0 || doubt === undefined) return found;
    throw invalid(
      `The context "${contexts[0]?.name ?? ''}" may point at a read-only cluster, and the search for it failed (${doubt}) Try again once that is fixed.`,
    );
  }

  private async listing(cloud: ProviderId): Promise<Listing> {
    const now = this.services.clock.now().mono;
    const last = this.listings.get(cloud);
    if (last && now - last.at < LISTING_SECONDS) return last.listing;
    const failed = ({ problems }: Listing) => problems.some(({ severity }) => severity === 'failure');
    const listing = listClusters(this.services, { providers: [cloud] }).then(async (fresh) => {
      // The user may sign in at any moment.
      if (fresh.problems.some(({ error }) => hasKind(error, 'sign-in')))
        entry.at -= LISTING_SECONDS - SIGNED_OUT_SECONDS;
      if (!failed(fresh)) return fresh;
      // A passing fault must not stop a drain that was checked when it began.
      if (last)
        return { ...(await last.listing), clusters: [...fresh.clusters, ...(await last.listing).clusters] };
      this.listings.delete(cloud);
      return fresh;
    });
    const entry = { at: now, listing };
    this.listings.set(cloud, entry);
    return listing;
  }
}
