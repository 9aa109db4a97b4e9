import type { FleetRow } from '../../src/app/fleet';
import { percent } from '../../src/present/axis';
import { shortName } from '../../src/present/format';
import { phaseLabel } from '../../src/present/phases';
import { anyCompared, changeWords, clearChange } from '../../src/present/startup/fleet';
import { wholeTime } from '../../src/present/startup/sentences';
import { typicalBar } from '../../src/present/startup/view';
import { Legend } from '../charts/chart';
import { stretchLegend } from '../charts/stretches';
import { Link } from '../parts/controls';
import { Icon } from '../parts/icon';
import { Section, Table } from '../parts/layout';
import { useCapped } from '../parts/long-list';
import { inWords } from '../startup/parts';

const FIRST_ROWS = 25;
const COLUMNS = ['Pool', 'Cluster', 'Nodes', 'A typical start', 'Time'];

function Change({ row }: { row: FleetRow }) {
  const { change, verdict } = row;
  if (!change || clearChange(row) === 0) return <span class="muted">{changeWords(row)}</span>;
  return (
    <>
      <span class="status">
        <Icon
          name={verdict === 'slower' ? 'arrow-up' : 'arrow-down'}
          tone={verdict === 'slower' ? 'bad' : 'good'}
        />
        {changeWords(row)}
      </span>
      <small class="muted" title={`From ${change.from} to ${change.to}`}>
        {wholeTime(change.before)} to {wholeTime(change.after)}
      </small>
    </>
  );
}

function spanOf({ phases }: FleetRow): string | null {
  const [first, last] = [phases[0], phases.at(-1)];
  return first && last ? phaseLabel({ from: first.from, to: last.to }) : null;
}

interface Layout {
  longest: number;
  /** The pools' totals cover unlike spans, so each says its own. */
  unlike: boolean;
  compared: boolean;
}

function PoolRow({ row, longest, unlike, compared }: { row: FleetRow } & Layout) {
  const { pool, of, live, nodes, phases, seconds } = row;
  const bar = typicalBar(pool, phases);
  const span = phases[0]?.from === 'registered' ? 'once registered' : unlike && spanOf(row);
  const about = [
    of.sandbox && 'sandbox',
    !live && (of.folder === undefined ? 'recorded' : `recorded in ${of.folder}`),
  ]
    .filter(Boolean)
    .join(', ');
  return (
    <tr>
      <th scope="row">
        <Link target={{ view: 'startup', ...of, pool }}>{pool}</Link>
      </th>
      <td title={of.cluster}>
        {shortName(of.cluster)}
        {about && <small class="muted">{about}</small>}
      </td>
      <td class="figure">{nodes}</td>
      <td class="typical">
        {seconds !== null && (
          <div role="img" aria-label={inWords(bar)} title={inWords(bar)}>
            {bar.stretches.map(({ kind, from, to }) => (
              <span
                class={`bar phase ${kind}`}
                style={{
                  left: percent((100 * from) / longest),
                  width: percent((100 * (to - from)) / longest),
                }}
              />
            ))}
          </div>
        )}
      </td>
      <td class="figure">
        {seconds === null ? '—' : wholeTime(seconds)}
        {span && <small class="muted">{span}</small>}
      </td>
      {compared && (
        <td class="figure">
          <Change row={row} />
        </td>
      )}
    </tr>
  );
}

export function Ranking({ rows, period }: { rows: FleetRow[]; period: string }) {
  const { shown, toggle } = useCapped('Pools', rows, FIRST_ROWS);
  const longest = Math.max(1, ...rows.map(({ seconds }) => seconds ?? 0));
  const unlike = new Set(rows.flatMap((row) => spanOf(row) ?? [])).size > 1;
  const compared = anyCompared(rows);
  return (
    <Section title="Pools" aside={`The last ${period}${compared ? `, against the ${period} before` : ''}`}>
      <Table label="Ranking" columns={compared ? [...COLUMNS, 'Change'] : COLUMNS}>
        {shown.map((row) => (
          <PoolRow key={JSON.stringify([row.of, row.pool])} row={row} {...{ longest, unlike, compared }} />
        ))}
      </Table>
      <Legend
        entries={stretchLegend(shown.flatMap(({ pool, phases }) => typicalBar(pool, phases).stretches))}
      />
      {toggle}
    </Section>
  );
}
