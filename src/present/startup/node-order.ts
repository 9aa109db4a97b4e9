import { timesOf } from '../../core/observe/look-back/recorded-node';
import type { NodeStart } from '../../core/observe/look-back/result';

export function newestFirst(nodes: readonly NodeStart[]): NodeStart[] {
  const dated = nodes.map((node) => {
    const { registered, ready } = timesOf(node);
    return { node, at: registered ?? ready ?? 0 };
  });
  return dated.sort((a, b) => b.at - a.at).map(({ node }) => node);
}
