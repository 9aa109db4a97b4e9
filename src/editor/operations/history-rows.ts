import type { RunListing } from '../../core/scenario/run-view';
import type { OperationRecord } from '../../core/measure/record';
import type { OperationView } from '../../core/operation/view';
import { verdictOf } from '../../present/verdict';
import { contextValueOf, qualified } from '../names';
import type { Target } from '../target';
import { dotted, iconOf, tooltipOf } from '../tooltip';
import type { Row } from '../row';
import { plural, shortName } from '../../present/format';
import { titleOf } from '../../present/title';
import { clockText } from '../../present/clocks';
import { checksOf, stragglerOf } from '../../present/delays';
import { originFacts } from '../../present/facts';
import { progressText } from '../../present/statuses';
import { isCancellable } from '../../present/questions';
import { isLive } from '../../present/run';
import { causesOf, dateText, STATUS_ICONS, summaryOf } from './wording';

const opening = (target: Target) => ({
  title: 'Show',
  command: qualified('showOperation'),
  arguments: [target],
});

export function operationRow(
  record: OperationRecord,
  { mine = false, resumable = false, cancels }: Partial<OperationView>,
): Row {
  const { id, outcome, steps } = record;
  const target = { id };
  const running = outcome === 'running';
  return {
    key: id,
    target,
    item: () => ({
      label: titleOf(record),
      description: summaryOf(record),
      iconPath: iconOf(...STATUS_ICONS[outcome]),
      command: opening(target),
      accessibilityInformation: { label: `${titleOf(record)}, ${outcome}, ${summaryOf(record)}` },
      contextValue: contextValueOf([
        'operation',
        record.pool !== null && 'trend',
        isCancellable({ record, cancels }) && 'cancel',
        running && mine && 'stop',
        resumable && 'resume',
      ]),
    }),
    tooltip: () =>
      tooltipOf(
        titleOf(record),
        record.sandbox && 'In the sandbox: simulated, not real.',
        verdictOf(record),
        progressText(record),
        ...causesOf(record),
        stragglerOf(record),
        {
          facts: {
            'Control plane': clockText(record.controlPlane),
            Nodes: clockText(record.nodes),
            Cluster: record.cluster,
            Started: record.startedAt,
            ...Object.fromEntries(originFacts(record)),
            ID: id,
          },
        },
        { heading: 'What to check', lines: checksOf(record) },
        { heading: 'Warnings', lines: record.warnings },
      ),
    children: steps?.length ? () => steps.map((step) => operationRow(step, {})) : undefined,
  };
}

export function runRow(run: RunListing, children: () => Promise<Row[]>): Row {
  const { id, name, status, leftovers } = run;
  const target = { id, run: true };
  const left = leftovers.length > 0;
  return {
    key: `run ${id}`,
    target,
    item: () => ({
      label: name,
      description: dotted(
        run.sandbox && 'sandbox',
        status === 'running' ? status : `run ${status}`,
        left && `${plural(leftovers.length, 'pool')} left over`,
        run.clusters.map(shortName).join(', '),
        dateText(run.startedAt),
      ),
      iconPath: left ? iconOf('warning', 'list.warningForeground') : iconOf(...STATUS_ICONS[status]),
      command: opening(target),
      contextValue: contextValueOf([
        'run',
        isLive(run) && run.mine && 'cancel',
        run.resumable && 'resume',
        left && 'leftovers',
      ]),
    }),
    tooltip: () =>
      tooltipOf(
        name,
        {
          facts: {
            Status: status,
            Clusters: run.clusters.join(', '),
            Variants: run.variants.join(', '),
            Started: run.startedAt,
            ID: id,
          },
        },
        {
          heading: 'Left over',
          lines: leftovers.map(({ pool, cluster, reason }) => `${pool} in ${shortName(cluster)}: ${reason}`),
        },
      ),
    children,
  };
}
