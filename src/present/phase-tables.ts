import { startPhases } from '../core/analysis/phases';
import { MILESTONES, type PhaseSummary } from '../core/measure/milestones';
import type { OperationRecord } from '../core/measure/record';
import { formatDuration } from '../core/time/duration';
import { phaseLabel, phaseWords } from './phases';
import type { Table } from './tables';
import { CLAIM_CONDITIONS, nodeTimelines } from './timeline';
import { capitalized } from './format';

const timeCell = (seconds: number | null | undefined) => (seconds == null ? null : formatDuration(seconds));
const timeColumn = (name: string) => `>${capitalized(name)}`;

const waitColumn = ({ outcome }: OperationRecord) => (outcome === 'running' ? 'Waits for' : 'Waited for');

const NODE_TIMES = ['cordoned', ...MILESTONES, 'removed'] as const;

/** When each node passed each milestone, counted from its step's zero, slowest first. */
export function nodesTable(record: OperationRecord): Table {
  const rowsOf = (part: OperationRecord) => {
    const timings = new Map(part.nodeTimings.map((timing) => [timing.name, timing]));
    return nodeTimelines(part).flatMap(({ name, stage }) => {
      const timing = timings.get(name);
      return timing
        ? [[name, ...NODE_TIMES.map((time) => timeCell(timing[time])), stage, timing.waitingFor ?? null]]
        : [];
    });
  };
  return {
    columns: ['Node', ...NODE_TIMES.map(timeColumn), 'Stage', waitColumn(record)],
    rows: (record.steps ?? [record]).toReversed().flatMap(rowsOf),
    optional: ['Pending', 'Requested', 'Launched', 'Booted', 'Serving', 'Stage', waitColumn(record)],
  };
}

export function claimsTable(record: OperationRecord): Table {
  return {
    columns: ['NodeClaim', ...CLAIM_CONDITIONS.map(timeColumn), waitColumn(record)],
    rows: (record.steps ?? [record])
      .flatMap((part) => part.claimTimings ?? [])
      .map((claim) => [
        claim.name,
        ...CLAIM_CONDITIONS.map((name) => timeCell(claim[name])),
        claim.waitingFor ?? null,
      ]),
    optional: [waitColumn(record)],
  };
}

/** The phases of a typical node's start, for one operation or for each step of a run. */
export function phasesTable(groups: readonly { group?: string; phases: PhaseSummary[] }[]): Table {
  return {
    columns: ['Step', 'Phase', 'Milestones', '>Nodes', '>Median', '>p90', '>Longest'],
    rows: groups.flatMap(({ group = null, phases }) =>
      phases.map((phase) => [
        group,
        phaseWords(phase),
        phaseLabel(phase),
        phase.n,
        ...[phase.median, phase.p90, phase.max].map(timeCell),
      ]),
    ),
    optional: ['Milestones', 'p90', 'Longest'],
  };
}

/** The phases of the operation's typical new node. */
export function phasesOfOperation(record: OperationRecord): PhaseSummary[] {
  return startPhases([record]);
}
