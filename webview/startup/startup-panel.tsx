import { sum } from 'd3-array';
import { useLayoutEffect } from 'preact/hooks';
import type { Remedy, ReportFormat, StartupContent } from '../../src/editor/panels/startup-contract';
import { plural } from '../../src/present/format';
import { formatMoment } from '../format';
import { send, useChoice } from '../host';
import { Button, IconButton, Link } from '../parts/controls';
import { Icon } from '../parts/icon';
import { Header, Notice } from '../parts/layout';
import { Figures, type Selection } from './figures';
import { isBackwards, rangeOf, type Period } from './period';
import { PeriodFilter } from './period-filter';

const REMEDIES: Record<Remedy, string> = {
  startSandbox: 'Start the Sandbox',
  signIn: 'Sign In…',
  linkContext: 'Link a Kubeconfig Context…',
  doctor: 'Check Access',
  openDump: 'Open a kubectl Dump…',
};

const refresh = () => send({ type: 'retry' });
const exports = (format: ReportFormat) => () => send({ type: 'report', format });

type ProblemProps = NonNullable<StartupContent['problem']> & { title: string; tone: 'bad' | 'doubt' };

function Problem({ title, tone, message, remedies }: ProblemProps) {
  return (
    <Notice tone={tone} title={title}>
      <p>{message}</p>
      <div class="remedies">
        {remedies.map((remedy, index) => (
          <Button
            appearance={index === 0 ? 'primary' : 'secondary'}
            onClick={() => send({ type: 'remedy', remedy })}
          >
            {REMEDIES[remedy]}
          </Button>
        ))}
        <Button onClick={refresh}>Try Again</Button>
      </div>
    </Notice>
  );
}

function factsOf({ target, asOf, figures }: StartupContent) {
  if ('files' in target) return ['A kubectl dump', asOf && `Periods count back from ${formatMoment(asOf)}`];
  const { cluster, pool, sandbox, folder } = target;
  const pools = figures?.pools ?? [];
  const nodes = plural(
    sum(pools, (one) => one.nodes),
    'node',
  );
  return [
    pools.length > 0 && (pool === undefined ? `${nodes} in ${plural(pools.length, 'pool')}` : nodes),
    folder !== undefined && `Recorded in ${folder}`,
    asOf && `Read ${formatMoment(asOf)}`,
    pool !== undefined && <Link target={{ view: 'startup', cluster, sandbox, folder }}>All pools</Link>,
    pool !== undefined && <Link target={{ view: 'trend', cluster, pool, sandbox, folder }}>Trend</Link>,
  ];
}

export function StartupPanel({ content }: { content: StartupContent }) {
  const { target, title, asOf, reading, figures, storedOnly, problem } = content;
  const [period, setPeriod] = useChoice<Period>('period', { name: 'all' });
  const [selection, select] = useChoice<Selection>('selection', { search: '', order: 'slowest', page: 0 });
  // Asking before anything is read spares the first figures a round trip.
  const range = asOf === null ? (period.name === 'all' ? {} : null) : rangeOf(period, asOf);
  const query = range && !isBackwards(range) ? { ...range, ...selection } : null;
  useLayoutEffect(() => {
    if (query) send({ type: 'query', query });
  }, [JSON.stringify(query)]);

  const choosePeriod = (next: Period) => {
    setPeriod(next);
    select({ ...selection, page: 0 });
  };
  const dump = 'files' in target;
  const shown = query && figures;
  return (
    <div class="startup">
      <Header
        title={title}
        hint={dump ? undefined : target.cluster}
        sandbox={!dump && target.sandbox}
        facts={factsOf(content)}
      >
        {shown && reading === null && (
          <>
            <Button onClick={exports('html')}>Export HTML…</Button>
            <Button onClick={exports('md')}>Export Markdown…</Button>
          </>
        )}
        <IconButton icon="refresh" label="Refresh" onClick={refresh} />
      </Header>
      <div role="alert">
        {problem && (
          <Problem
            title={
              asOf === null
                ? `The ${dump ? 'dump' : 'cluster'} could not be read.`
                : storedOnly
                  ? 'The cluster could not be read, so this is its recorded history alone.'
                  : `The refresh failed. These figures are from ${formatMoment(asOf)}.`
            }
            tone={storedOnly ? 'doubt' : 'bad'}
            {...problem}
          />
        )}
      </div>
      {asOf !== null && <PeriodFilter period={period} asOf={asOf} onChange={choosePeriod} />}
      <p class="reading muted" role="status">
        {reading !== null && <Icon name="loading" tone="busy" />}
        {reading}
      </p>
      {shown && (
        <Figures
          figures={shown}
          dump={dump}
          selection={selection}
          onSelect={select}
          onAllTimes={() => choosePeriod({ name: 'all' })}
        />
      )}
    </div>
  );
}
