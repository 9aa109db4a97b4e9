import { PoolwatchError } from '../../app/errors';
import { contextRef, scopeNouns } from '../../app/providers';
import type { ProviderId } from '../../core/pools/cluster';
import { describeProblem, listClusters, matchKubeconfig, type FoundCluster } from '../../app/discovery';
import { unusual } from '../../present/pools';
import type { CommandContext } from '../context';
import { EXIT } from '../exit';
import { table } from '../terminal/table';
import { bold, dim, paragraph, type Line } from '../terminal/text';
import { SANDBOX_BADGE } from '../views/operation';

export interface ClustersFlags {
  provider?: ProviderId;
  scope?: string;
  inKubeconfig?: true;
}

function drawClusters(found: (FoundCluster & { contexts: string[] })[], width: number): Line[] {
  if (found.length === 0)
    return paragraph(
      'No cluster was found. "poolwatch doctor" says why. To look around without one, add --sandbox.',
      width,
    );
  // A context that leads to a listed cluster is that cluster over again.
  const aliases = new Set(found.flatMap(({ contexts }) => contexts.map((context) => contextRef(context))));
  return table(
    [
      { title: 'Name', cell: ({ name }) => bold(name) },
      { title: 'Provider', cell: ({ scope }) => scope.provider },
      { title: 'Region', cell: ({ region }) => region },
      { title: 'Version', cell: ({ version }) => version, optional: true },
      {
        title: 'State',
        cell: ({ state, readOnly }) =>
          [unusual(state), readOnly && 'read-only'].filter(Boolean).join(', ') || null,
        optional: true,
      },
      { title: 'Contexts', cell: ({ contexts }) => contexts.join(', ') || null, optional: true },
      { title: 'Reference', cell: ({ ref }) => ref, optional: true },
    ],
    found.filter(({ ref }) => !aliases.has(ref)),
    width,
  );
}

export async function clusters(
  context: CommandContext,
  { provider, scope, inKubeconfig }: ClustersFlags,
): Promise<number> {
  const { signal, terminal } = context;
  const { services } = await context.engine();
  const {
    problems,
    scopes,
    clusters: all,
  } = await listClusters(services, {
    providers: provider === undefined ? undefined : [provider],
    scope,
    signal,
  });
  for (const problem of problems) {
    if (problem.severity === 'note') terminal.note(dim(describeProblem(problem)));
    else terminal.warn(describeProblem(problem));
  }
  const failed = problems.some(({ severity }) => severity !== 'note');
  if (scope !== undefined && scopes.length === 0 && !failed) {
    throw new PoolwatchError(
      'not-found',
      `No ${scopeNouns()} "${scope}" was found. Leave out --scope to see all.`,
    );
  }
  const matches = await matchKubeconfig(services, all, signal);
  const contextsOf = new Map(matches.map(({ cluster, contexts }) => [cluster, contexts]));
  const sandbox = services.sandbox !== null;
  const found = (inKubeconfig ? [...contextsOf.keys()] : all).map((cluster) => ({
    ...cluster,
    provider: cluster.scope.provider,
    readOnly: services.readOnly(cluster.ref) ?? cluster.readOnly,
    contexts: contextsOf.get(cluster) ?? [],
  }));
  context.print(
    { clusters: found, problems: problems.map(({ error: _thrown, ...problem }) => problem), sandbox },
    (width) => [...(sandbox ? [SANDBOX_BADGE] : []), ...drawClusters(found, width)],
  );
  return failed && all.length === 0 ? EXIT.failed : EXIT.done;
}
