import type { NodeTiming, OperationRecord } from '../../core/measure/record';
import { drawTable, fields } from '../terminal/table';
import { dim, paragraph, type Line } from '../terminal/text';
import { circumstancesOf, idsOf } from '../../present/facts';
import { claimsTable, nodesTable, phasesOfOperation, phasesTable } from '../../present/phase-tables';
import type { Table } from '../../present/tables';
import { diagnosisLines, waitVerb } from '../../present/timeline';

const MOST_ROWS = 20;
const MOST_CAUSES = 5;

function whyItWaits(timing: NodeTiming, record: OperationRecord, width: number): Line[] {
  const { name, waitingFor, diagnosis } = timing;
  const causes = [
    ...diagnosisLines(timing),
    ...(diagnosis?.blockedBy ?? []).map(({ pod, budget }) => `The disruption budget ${budget} keeps ${pod}`),
  ];
  return [
    ...paragraph(`${name} ${waitVerb(record)} for ${waitingFor ?? ''}.`, width),
    ...causes.flatMap((cause) => paragraph(cause, width, '  - ')),
  ];
}

function firstRows(content: Table, width: number): Line[] {
  const more = content.rows.length - MOST_ROWS;
  return [
    ...drawTable({ ...content, rows: content.rows.slice(0, MOST_ROWS) }, width),
    ...(more > 0 ? [dim(`and ${more} more; --json has them all`)] : []),
  ];
}

/** Where the time went, each node's milestones, and what a support ticket asks for. */
export function drawDetails(record: OperationRecord, width: number): Line[] {
  const nodes = (record.steps ?? [record]).flatMap((part) => part.nodeTimings);
  // One node for each thing that is waited for.
  const causes = new Map(nodes.toReversed().map((node) => [node.waitingFor, node]));
  const waiting = [...causes.values()].filter((node) => node.waitingFor !== undefined).slice(0, MOST_CAUSES);
  return [
    ...drawTable(phasesTable([{ phases: phasesOfOperation(record) }]), width),
    ...firstRows(nodesTable(record), width),
    ...(waiting.length > 0 ? ['', ...waiting.flatMap((node) => whyItWaits(node, record, width))] : []),
    ...firstRows(claimsTable(record), width),
    '',
    ...fields([...idsOf(record), ...circumstancesOf(record)], width),
  ];
}
