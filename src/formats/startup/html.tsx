import { renderToString } from 'preact-render-to-string';
import { Chart, Legend, stretchLane } from '../report/charts';
import { DataTable, Section, TableSection, Warnings } from '../report/parts';
import { STYLE } from '../report/style';
import { barTime, inGroups, type Bar, type StartupView } from '../../present/startup/view';
import { legendOf } from '../../present/timeline';

function Bars({ title, bars }: { title: string; bars: Bar[] }) {
  const lanes = bars.map((bar) => stretchLane(`${bar.label} · ${barTime(bar)}`, bar.stretches));
  return (
    <>
      <Legend entries={legendOf(bars.flatMap(({ stretches }) => stretches))} />
      <Chart
        title={title}
        to={bars.reduce((most, { seconds }) => Math.max(most, seconds), 1)}
        lanes={lanes}
      />
    </>
  );
}

function ChartSection({ title, bars }: { title: string; bars: Bar[] }) {
  return bars.length === 0 ? null : (
    <Section title={title}>
      <Bars title={title} bars={bars} />
    </Section>
  );
}

/** One file that runs no script and fetches nothing. */
export function startupHtml(view: StartupView): string {
  const timed = view.pools.filter((pool) => pool.bar.stretches.length > 0);
  const page = (
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <title>{`${view.title} · Poolwatch`}</title>
        <style dangerouslySetInnerHTML={{ __html: STYLE }} />
      </head>
      <body>
        <main>
          <h1>{view.title}</h1>
          {view.cluster !== null && <p class="note">{view.cluster}</p>}
          <p class="lead">{view.headline}</p>
          <p class="note">{view.coverage}</p>
          <Warnings warnings={view.warnings} />
          {view.overview.rows.length > 0 && (
            <TableSection title="Pools" table={view.overview} note={view.ranking ?? undefined} />
          )}
          {inGroups(timed).map(([group, pools]) => (
            <ChartSection title={`A typical start. ${group}`} bars={pools.map(({ bar }) => bar)} />
          ))}
          {view.pools.map(({ name, caption, phases, explanations, trend }) => (
            <Section title={`${name}: ${caption}`}>
              {phases.rows.length > 0 && <DataTable table={phases} />}
              {explanations.map((sentence) => (
                <p>{sentence}</p>
              ))}
              {trend.length > 0 && <h3>Over time (UTC, with the number of nodes)</h3>}
              {trend.length > 0 && <Bars title={`${name} over time`} bars={trend} />}
            </Section>
          ))}
          <ChartSection title="How the slowest nodes started" bars={view.waterfalls} />
          {view.listings.map(({ title, table, more }) => (
            <TableSection title={title} table={table} note={more ?? undefined} />
          ))}
        </main>
      </body>
    </html>
  );
  return `<!doctype html>\n${renderToString(page)}\n`;
}
