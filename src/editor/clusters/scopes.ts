import * as vscode from 'vscode';
import { CONTEXTS, isContext, SCOPE_KINDS } from '../../app/providers';
import type { Cluster, ProviderId, Scope } from '../../core/pools/cluster';
import { clustersOf, describeProblem, listScopes, type DiscoveryProblem } from '../../app/discovery';
import type { Shared } from '../shared';
import { setContext } from '../notify';

/** A subscription or a project, as against the kubeconfig, which nearly everyone has. */
export function isInCloud({ provider }: Scope): boolean {
  return provider !== CONTEXTS;
}

export function readOnlyLast(a: Cluster, b: Cluster): number {
  return Number(a.readOnly !== null) - Number(b.readOnly !== null);
}

/** The subscriptions, projects and kubeconfig that the tree shows: those chosen, or else those found last time. */
export class Scopes {
  private readonly changed = new vscode.EventEmitter<void>();
  private search: Promise<void> | undefined;

  readonly onDidChange = this.changed.event;
  readonly problems = new Map<ProviderId, DiscoveryProblem>();
  searched = false;

  constructor(private readonly app: Shared) {}

  /** Answers at once, with no request. */
  known(): Scope[] {
    const [chosen, found] = [this.app.preferences.get('chosen'), this.app.preferences.get('found')];
    return SCOPE_KINDS.flatMap(({ provider }) =>
      (chosen[provider] ?? found[provider] ?? []).toSorted((a, b) => a.name.localeCompare(b.name)),
    );
  }

  /** Looks for scopes once, until `forget` is called. */
  discover(): Promise<void> {
    return (this.search ??= this.searchAll());
  }

  forget(): void {
    this.search = undefined;
    this.problems.clear();
  }

  /** With none, the provider goes back to showing all that it finds. */
  async choose(provider: ProviderId, scopes: Scope[] | undefined): Promise<void> {
    const { preferences } = this.app;
    const { [provider]: _earlier, ...others } = preferences.get('chosen');
    await preferences.set('chosen', scopes ? { ...others, [provider]: scopes } : others);
    this.problems.delete(provider);
    this.changed.fire();
  }

  /** Asks the provider, and remembers its answer. */
  async find(provider: ProviderId): Promise<{ scopes: Scope[]; problem: DiscoveryProblem | undefined }> {
    const { engines, preferences, log } = this.app;
    const { services } = engines.real;
    const listed = await listScopes(services, { providers: [provider] });
    const [problem] = listed.problems;
    const scopes = provider === CONTEXTS ? await this.withContexts(listed.scopes) : listed.scopes;
    if (problem) log.info(describeProblem(problem));
    const hadSome = (preferences.get('found')[provider]?.length ?? 0) > 0;
    if (problem && (problem.severity !== 'note' || hadSome)) this.problems.set(provider, problem);
    else this.problems.delete(provider);
    if (!problem) await preferences.set('found', { ...preferences.get('found'), [provider]: scopes });
    this.changed.fire();
    return { scopes, problem };
  }

  /** An absent kubeconfig earns no row; one that cannot be read does, to say why. */
  private async withContexts(scopes: Scope[]): Promise<Scope[]> {
    const counts = scopes.map((scope) =>
      clustersOf(this.app.engines.real.services, scope).then(
        ({ length }) => length,
        () => 1,
      ),
    );
    return (await Promise.all(counts)).some(Boolean) ? scopes : [];
  }

  private async searchAll(): Promise<void> {
    const chosen = this.app.preferences.get('chosen');
    try {
      await Promise.all(
        SCOPE_KINDS.filter(({ provider }) => !chosen[provider]).map(({ provider }) => this.find(provider)),
      );
    } finally {
      this.searched = true;
      setContext('searched', true);
      this.changed.fire();
    }
  }
}

/** Each of the sandbox's cloud clusters has a context too, which would only repeat it. */
export function withoutRepeats(clusters: Cluster[]): Cluster[] {
  const repeats = (context: Cluster) =>
    isContext(context.ref) && clusters.some((other) => other !== context && other.name === context.name);
  return clusters.filter((cluster) => !repeats(cluster));
}
