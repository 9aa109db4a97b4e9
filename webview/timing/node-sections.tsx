import { rollup } from 'd3-array';
import type { OperationRecord } from '../../src/core/measure/record';
import type { Axis } from '../../src/present/axis';
import { Chart, Ticks } from '../charts/chart';
import { DataTable, Section } from '../parts/layout';
import { readyCount } from '../../src/present/clocks';
import { figureOf } from '../../src/present/format';
import { stragglerOf } from '../../src/present/delays';
import { claimTimelines, lastKnown, nodeTimelines, STAGES } from '../../src/present/timeline';
import { phasesOfOperation, phasesTable } from '../../src/present/phase-tables';
import { ReadyChart } from './ready-chart';
import { Waterfall } from './waterfall';

/** "1 draining, 2 Ready", in the order in which an upgrade passes them. */
function stageTally({ nodeTimings }: OperationRecord): string {
  const counts = rollup(
    nodeTimings,
    (group) => group.length,
    ({ stage }): string => stage,
  );
  return Object.entries(STAGES)
    .filter(([stage]) => counts.has(stage))
    .map(([stage, word]) => `${counts.get(stage) ?? 0} ${word === 'Ready' ? word : word.toLowerCase()}`)
    .join(', ');
}

function capacityOf(record: OperationRecord): string | null {
  const { kind, lowestReady, nodes } = record;
  if (kind !== 'upgrade' || lowestReady === null) return readyCount(record);
  return `Lowest Ready capacity: ${lowestReady}${nodes.expected === null ? '' : ` of ${nodes.expected}`}`;
}

interface NodeSectionsProps {
  /** The operation, or one step of it. */
  record: OperationRecord;
  elapsed: number | null;
  axis: Axis;
  /** Added to each title, as in "in step 2". */
  scope?: string;
}

export function NodeSections({ record, elapsed, axis, scope = '' }: NodeSectionsProps) {
  const now = { seconds: elapsed ?? lastKnown(record), running: elapsed !== null };
  const chart = { axis, running: now.running, rule: figureOf(record.controlPlane) };
  const [nodes, claims] = [nodeTimelines(record), claimTimelines(record)];
  const upgrade = record.kind === 'upgrade';
  const straggler = record.nodes.state === 'done' && stragglerOf(record);
  return (
    <>
      {record.readyOverTime.length > 0 && record.nodes.state !== 'not-applicable' && (
        <Section title={`Ready nodes${scope}`} aside={capacityOf(record)}>
          <Chart {...chart}>
            <ReadyChart record={record} now={now} />
            <Ticks />
          </Chart>
        </Section>
      )}
      {claims.length > 0 && (
        <Section title={`NodeClaims${scope}`} aside="Slowest first">
          <Chart {...chart}>
            <Waterfall what="NodeClaims" timelines={claims} now={now} />
          </Chart>
        </Section>
      )}
      {nodes.length > 0 && (
        <Section title={`Each node${scope}`} aside={upgrade ? stageTally(record) : 'Slowest first'}>
          {straggler && <p class="lead">{straggler}</p>}
          <Chart {...chart}>
            <Waterfall what="Nodes" timelines={nodes} now={now} />
          </Chart>
        </Section>
      )}
    </>
  );
}

/** Where a typical new node's time went. */
export function Phases({ record }: { record: OperationRecord }) {
  const phases = record.nodes.state === 'running' ? [] : phasesOfOperation(record);
  if (phases.length === 0) return null;
  return (
    <Section title="Phases of a node’s start">
      <DataTable label="Phases" table={phasesTable([{ phases }])} />
    </Section>
  );
}
