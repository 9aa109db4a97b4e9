import { list, section, table, text } from '../markdown';
import { wholeTime } from '../../present/startup/sentences';
import type { PoolView, StartupView } from '../../present/startup/view';

function ofPool({ name, caption, phases, explanations, trend }: PoolView): (string | null)[] {
  const overTime = table({
    columns: ['From (UTC, nodes)', '>Typical start'],
    rows: trend.map(({ label, seconds }) => [label, wholeTime(seconds)]),
  });
  return section(`${name}: ${caption}`, table(phases) ?? 'No phase is known.', list(explanations), overTime);
}

export function startupMarkdown(view: StartupView): string {
  const blocks = [
    `# ${text(view.title)}`,
    view.cluster && text(view.cluster),
    text(view.headline),
    text(view.coverage),
    list(view.warnings),
    ...(view.overview.rows.length > 0
      ? section('Pools', table(view.overview), view.ranking && text(view.ranking))
      : []),
    ...view.pools.flatMap(ofPool),
    ...view.listings.flatMap(({ title, table: content, more }) => section(title, table(content), more)),
  ];
  return `${blocks.filter(Boolean).join('\n\n')}\n`;
}
