import { CLOCKS, totalSeconds, type ClockName } from '../../core/analysis/groups';
import { isRough } from '../../core/analysis/precision';
import { formatBounds } from '../../core/time/duration';
import type { OperationRecord } from '../../core/measure/record';
import { failedOnUnknownSide, gravityOf, verdictOf } from '../../present/verdict';
import { operationsTable } from '../../present/tables';
import { CLOCK_LABELS, timeText } from '../../present/clocks';
import { checksOf, stragglerOf } from '../../present/delays';
import { factsOf } from '../../present/facts';
import { claimsTable, nodesTable, phasesOfOperation, phasesTable } from '../../present/phase-tables';
import { lastKnown, legendOf, nodeTimelines } from '../../present/timeline';
import { bar, Chart, Legend, stretchLane, type Lane } from './charts';
import { Section, TableSection, Tile, Warnings } from './parts';

const MOST_NODES_DRAWN = 40;

function clockLane(record: OperationRecord, clock: ClockName): Lane {
  const { state, seconds, low, high } = record[clock];
  const rough = isRough(record[clock]);
  const [end, tone] = [
    rough ? low : (seconds ?? low),
    state === 'failed' || state === 'timed-out' ? 'bad' : clock,
  ] as const;
  const draw: Lane['draw'] = (axis) => [
    end !== null && bar(axis, tone, [0, end], 7, 18),
    rough && high !== null && bar(axis, `${tone} faint`, [low ?? 0, high], 7, 18),
  ];
  return { label: CLOCK_LABELS[clock], height: 32, draw };
}

function ClockTile({ record, clock }: { record: OperationRecord; clock: ClockName }) {
  const { state, seconds, low, high } = record[clock];
  const rough = isRough(record[clock]);
  const bounds = low === null || high === null || rough ? '' : formatBounds(low, high);
  return (
    <Tile
      label={CLOCK_LABELS[clock]}
      value={timeText(record[clock]) ?? state.replace('-', ' ')}
      tone={
        state === 'done'
          ? clock
          : record[clock].error && gravityOf(record[clock]) === 'failure'
            ? 'bad'
            : 'soft'
      }
      note={state === 'done' || seconds === null ? bounds : state}
    />
  );
}

function Clocks({ record }: { record: OperationRecord }) {
  const slowest = nodeTimelines(record).slice(0, MOST_NODES_DRAWN);
  const to = Math.max(totalSeconds(record) ?? 1, lastKnown(record));
  const lanes = [
    ...CLOCKS.map((clock) => clockLane(record, clock)),
    ...slowest.map(({ name, stretches }) => stretchLane(name, stretches, to)),
  ];
  return (
    <>
      <div class="tiles">
        {CLOCKS.map((clock) => (
          <ClockTile record={record} clock={clock} />
        ))}
      </div>
      <Section title="From one start">
        <Chart title="Both clocks, and the slowest nodes' phases" to={to} lanes={lanes} />
        {slowest.length > 0 && <Legend entries={legendOf(slowest.flatMap(({ stretches }) => stretches))} />}
        <p>{stragglerOf(record)}</p>
      </Section>
    </>
  );
}

export function OperationReport({ record }: { record: OperationRecord }) {
  const checks = checksOf(record);
  return (
    <>
      <p class="lead">{verdictOf(record)}</p>
      <Warnings warnings={record.warnings} />
      {checks.length > 0 && (
        <Section title="What to check">
          <ul>
            {checks.map((check) => (
              <li>{check}</li>
            ))}
          </ul>
        </Section>
      )}
      {!failedOnUnknownSide(record) && <Clocks record={record} />}
      <TableSection title="Phases" table={phasesTable([{ phases: phasesOfOperation(record) }])} />
      <Section title="Details">
        <dl>{factsOf(record).map(([name, value]) => [<dt>{name}</dt>, <dd>{value}</dd>])}</dl>
      </Section>
      <TableSection title="Steps" table={operationsTable(record.steps ?? [])} />
      <TableSection title="Nodes" table={nodesTable(record)} />
      <TableSection title="NodeClaims" table={claimsTable(record)} />
    </>
  );
}
