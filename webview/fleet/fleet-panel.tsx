import { useLayoutEffect } from 'preact/hooks';
import type { FleetContent } from '../../src/editor/panels/fleet-contract';
import { plural, shortName } from '../../src/present/format';
import { anyCompared, clearChange, fleetHeadline } from '../../src/present/startup/fleet';
import { formatMoment } from '../format';
import { send, useChoice } from '../host';
import { IconButton, Link } from '../parts/controls';
import { Icon } from '../parts/icon';
import { Empty, Header, Notice, Section, Verdict, Warnings } from '../parts/layout';
import { Choices, goTo } from '../startup/parts';
import { Ranking } from './ranking';

/** By their days. */
const PERIODS = { '1': '24 hours', '7': '7 days', '30': '30 days', '365': '365 days' };
const ORDERS = { time: 'Start-up time', change: 'Change' };

type Period = keyof typeof PERIODS;
type Ranked = NonNullable<FleetContent['ranking']>;

function Unreachable({ unreachable }: Pick<Ranked, 'unreachable'>) {
  return (
    <Section title="Clusters that could not be read">
      {unreachable.map(({ of, message, recorded }) => (
        <Notice key={`${of.cluster} ${of.sandbox}`} tone="doubt">
          <Link target={{ view: 'startup', ...of }}>{shortName(of.cluster)}</Link>: {message}
          {recorded && ' Its rows show its recorded history alone.'}
        </Notice>
      ))}
    </Section>
  );
}

export function FleetPanel({ content: { asOf, reading, ranking } }: { content: FleetContent }) {
  const [period, setPeriod] = useChoice<Period>('period', '7');
  const [order, setOrder] = useChoice<keyof typeof ORDERS>('order', 'time');
  useLayoutEffect(() => send({ type: 'period', days: Number(period) }), [period]);
  const { rows = [], unreachable = [], problems = [], clusters = 0, days = period } = ranking ?? {};
  const shown = PERIODS[String(days) as Period];
  const facts = [
    rows.length > 0 && `${plural(rows.length, 'pool')} in ${plural(clusters, 'cluster')}`,
    `Read ${formatMoment(asOf)}`,
  ];
  return (
    <div class="startup fleet">
      <Header title="Fleet" sandbox={false} facts={facts}>
        <IconButton icon="refresh" label="Refresh" onClick={() => send({ type: 'retry' })} />
      </Header>
      <div class="filters">
        <Choices
          label="Nodes that registered in the last"
          options={PERIODS}
          value={period}
          onChange={setPeriod}
        />
        {anyCompared(rows) && (
          <>
            {' '}
            <span class="muted" aria-hidden="true">
              Rank by
            </span>
            <Choices label="Rank by" options={ORDERS} value={order} onChange={setOrder} />
          </>
        )}
      </div>
      <p class="reading muted" role="status">
        {reading !== null && <Icon name="loading" tone="busy" />}
        {reading}
      </p>
      {rows.length > 0 && <Verdict sentence={fleetHeadline(rows, shown)} />}
      <div class="pointers">
        {unreachable.length > 0 && (
          <span class="status">
            <Icon name="warning" tone="doubt" />
            <button type="button" class="link" onClick={() => goTo('unreachable')}>
              {plural(unreachable.length, 'cluster')} could not be read
            </button>
          </span>
        )}
      </div>
      <Warnings warnings={problems} />
      {rows.length > 0 && (
        <Ranking
          rows={order === 'time' ? rows : rows.toSorted((a, b) => clearChange(b) - clearChange(a))}
          period={shown}
        />
      )}
      {ranking && rows.length === 0 && reading === null && (
        <Empty icon="list-ordered">
          <p>
            No pool is known yet. Add a cluster, import a recorder’s results, or name its folder in the
            setting poolwatch.recorderFolders.
          </p>
        </Empty>
      )}
      <div id="unreachable" tabIndex={-1}>
        {unreachable.length > 0 && <Unreachable unreachable={unreachable} />}
      </div>
    </div>
  );
}
