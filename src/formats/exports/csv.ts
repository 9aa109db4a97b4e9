import { stringify } from 'csv-stringify/sync';
import type { OperationRecord } from '../../core/measure/record';
import { errorOf, type Results } from '../../present/results';
import { slowestPhaseOf, startPhases } from '../../core/analysis/phases';
import { figureOf } from '../../core/analysis/precision';
import { MILESTONES } from '../../core/measure/milestones';

/** The typical node's phases, each under the milestone that ends it, so that the columns are the same in every file. */
function phaseCells(record: OperationRecord) {
  const phases = startPhases([record]);
  const slowest = slowestPhaseOf(record);
  const cells = MILESTONES.slice(1).flatMap((milestone): [string, string | number | undefined][] => {
    const phase = phases.find(({ to }) => to === milestone);
    return [
      [`${milestone}PhaseFrom`, phase?.from],
      [`${milestone}PhaseSeconds`, phase?.median],
    ];
  });
  return {
    slowestPhaseFrom: slowest?.from,
    slowestPhaseTo: slowest?.to,
    slowestPhaseSeconds: slowest?.seconds,
    ...Object.fromEntries(cells),
  };
}

function rowOf(record: OperationRecord, queuedSeconds = record.queuedSeconds) {
  const { id, run, kind, cluster, pool, sandbox, outcome, startedAt, from, to, controlPlane, nodes } = record;
  return {
    ...{ id, run: run?.id, variant: run?.variant, repetition: run?.repetition, step: run?.step },
    ...{ kind, cluster, pool, sandbox, outcome, startedAt, from, to, queuedSeconds },
    waitedSeconds: record.waitedSeconds,
    throttledSeconds: record.throttledSeconds,
    acceptedSeconds: record.acceptedSeconds,
    controlPlaneState: controlPlane.state,
    controlPlaneSeconds: figureOf(controlPlane),
    controlPlaneLow: controlPlane.low,
    controlPlaneHigh: controlPlane.high,
    nodesState: nodes.state,
    nodesSeconds: figureOf(nodes),
    nodesLow: nodes.low,
    nodesHigh: nodes.high,
    bottleneck: record.bottleneck,
    region: record.region,
    size: record.size,
    kubernetesVersion: record.kubernetesVersion,
    nodeImage: record.nodeImage,
    operationId: record.operationId,
    correlationId: record.correlationId,
    error: errorOf(record),
    ...{ madeBy: record.madeBy, zero: record.zero },
    ...phaseCells(record),
  };
}

/** One row for each operation. Text that a spreadsheet would take for a formula gets an apostrophe first. */
export function toCsv({ operations, run }: Results): string {
  const queued = new Map(run?.rows.map(({ id, queuedSeconds }) => [id, queuedSeconds]));
  return stringify(
    operations.map((record) => rowOf(record, queued.get(record.id))),
    {
      header: true,
      escape_formulas: true,
      // In some locales a spreadsheet splits at semicolons, and what follows one would begin a cell.
      quoted_match: ';',
      cast: {
        boolean: String,
        string: (text) => text.trim().replace(/;(?=\s*[=+\-@])/g, ";'"),
      },
    },
  );
}
