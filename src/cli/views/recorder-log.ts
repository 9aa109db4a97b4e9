import type { FleetOptions } from '../../app/recorder/fleet-recorder';
import type { OperationRecord } from '../../core/measure/record';
import type { Operations } from '../../core/operation/operations';
import { titleOf } from '../../present/title';
import { verdictOf } from '../../present/verdict';

type Events = FleetOptions['events'];

/** A line as each change begins and one as it ends, in that order even if it is over before its title is read. */
export function recorderLog(
  terminal: Pick<Events, 'note' | 'warn'>,
  operations: Pick<Operations, 'view'>,
): Events {
  const untitled = new Set<string>();
  const title = (cluster: string, record: OperationRecord) => {
    if (untitled.delete(`${record.id} ${cluster}`))
      terminal.note(`${record.id}  ${cluster}  ${titleOf(record)}`);
  };
  return {
    started: (cluster, { id }) => {
      untitled.add(`${id} ${cluster}`);
      operations.view(id).then(
        ({ record }) => title(cluster, record),
        () => untitled.delete(`${id} ${cluster}`),
      );
    },
    ended: (cluster, record) => {
      title(cluster, record);
      terminal.note(`${record.id}  ${cluster}  ${verdictOf(record)}`);
    },
    note: (line) => terminal.note(line),
    warn: (line) => terminal.warn(line),
  };
}
