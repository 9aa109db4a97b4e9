import type { RunListing } from '../../core/scenario/run-view';
import type { OperationRecord } from '../../core/measure/record';
import { listOperations } from '../../app/history';
import { importedRuns, listRuns } from '../../app/runs';
import type { App } from '../app';
import { dateText, STATUS_ICONS, summaryOf } from '../operations/wording';
import type { Target } from '../target';
import { dotted } from '../tooltip';
import { titleOf } from '../../present/title';
import { pick, type Choice } from './ask';

const MOST_CHOICES = 100;

/** An operation or a run. */
export interface Entry {
  id: string;
  run: boolean;
}

export function operationChoice(record: OperationRecord): Choice<Entry> {
  return {
    label: titleOf(record),
    description: summaryOf(record),
    icon: STATUS_ICONS[record.outcome][0],
    value: { id: record.id, run: false },
  };
}

export function runChoice({ id, name, sandbox, status, startedAt }: RunListing): Choice<Entry> {
  return {
    label: name,
    description: dotted(sandbox && 'sandbox', `run ${status}`, dateText(startedAt)),
    icon: 'run-all',
    value: { id, run: true },
  };
}

export async function recentRuns({ engines }: App): Promise<RunListing[]> {
  return [...(await listRuns(engines.all())), ...(await importedRuns(engines.real))];
}

export async function recentChoices(app: App): Promise<Choice<Entry>[]> {
  const { operations } = await listOperations(
    app.engines.real,
    { where: ({ run }) => !run },
    { limit: MOST_CHOICES },
  );
  const dated = [
    ...operations.map((record) => ({ at: record.startedAt, choice: operationChoice(record) })),
    ...(await recentRuns(app)).map((run) => ({ at: run.startedAt, choice: runChoice(run) })),
  ];
  return dated.sort((a, b) => b.at.localeCompare(a.at)).map(({ choice }) => choice);
}

export const ENTRY_QUESTION = { prompt: 'Choose an operation or a run', whenEmpty: 'The history is empty.' };

export async function chooseEntry(
  target: Target,
  title: string,
  choices: () => Choice<Entry>[] | Promise<Choice<Entry>[]>,
  whenEmpty = ENTRY_QUESTION.whenEmpty,
): Promise<Entry> {
  if (target.id !== undefined) return { id: target.id, run: target.run ?? false };
  return pick(choices(), { ...ENTRY_QUESTION, title, whenEmpty });
}
