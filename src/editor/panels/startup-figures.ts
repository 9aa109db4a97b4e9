import type { LookBack, NodeStart } from '../../core/observe/look-back/result';
import { newestFirst } from '../../present/startup/node-order';
import { startupView } from '../../present/startup/view';
import type { NodePage, StartupFigures, StartupQuery } from './startup-contract';

const NODES_A_PAGE = 10;
const MOST_WAITS = 200;

function nodePage(all: NodeStart[], pool: string | undefined, query: StartupQuery): NodePage {
  const search = query.search.trim().toLowerCase();
  const matching = all.filter((node) =>
    search ? node.name.toLowerCase().includes(search) : node.pool === pool,
  );
  const found = query.order === 'newest' ? newestFirst(matching) : matching;
  const page = Math.max(0, Math.min(query.page, Math.ceil(found.length / NODES_A_PAGE) - 1));
  const first = page * NODES_A_PAGE;
  return { nodes: found.slice(first, first + NODES_A_PAGE), page, first, of: found.length };
}

export function figuresOf(result: LookBack, query: StartupQuery): StartupFigures {
  const { headline, ranking, pools, coverage } = startupView(result, 0);
  const chosen = result.pools.find(({ name }) => name === query.pool) ?? result.pools[0] ?? null;
  const podsWaiting = result.waiting.filter(({ kind }) => kind === 'pod').length;
  const ended = result.pods.filter(({ outcome }) => outcome !== 'waiting');
  const missing = result.missing.map(({ reason }) => reason);
  return {
    headline,
    ranking,
    settled: result.reading.length === 0,
    pools: pools.map((pool, index) => ({ ...pool, nodes: result.pools[index]?.nodes ?? 0 })),
    coverage,
    chosen,
    nodes: nodePage(result.nodes, chosen?.name, query),
    waiting: {
      longest: result.waiting.slice(0, MOST_WAITS),
      nodes: result.waiting.length - podsWaiting,
      pods: podsWaiting,
    },
    pods: { longest: ended, of: Math.max(ended.length, result.podsWaited - podsWaiting) },
    outsidePeriod: result.leftOut.outsidePeriod,
    missing,
    warnings: result.warnings.filter((warning) => !missing.includes(warning)),
  };
}
