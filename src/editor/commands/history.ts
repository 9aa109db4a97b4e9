import type { OperationKind } from '../../core/pools/change';
import { shortName } from '../../present/format';
import { pastPools } from '../../app/history';
import { amountOf, describePrune, findPrunable, prune as deleteFound } from '../../app/prune';
import type { ClusterName } from '../../app/startup/stored';
import { recordedPools } from '../../app/startup/trend';
import type { App } from '../app';
import { confirm, pick, type, waiting } from '../input/ask';
import { Steps } from '../input/steps';
import { cutoff, days } from '../../app/input';
import { notify } from '../notify';
import type { Filter } from '../operations/history-tree';
import { setting } from '../settings';
import type { Target } from '../target';
import { dotted } from '../tooltip';

export { compare, exportEntry, importFiles } from './results';

const KINDS: OperationKind[] = ['create', 'scale', 'upgrade', 'delete', 'update'];
const RECENT_DAYS = { 'Last 24 hours': 1, 'Last 7 days': 7, 'Last 30 days': 30 };

async function askFilter(steps: Steps, app: App, by: 'cluster' | 'pool' | 'kind' | 'dates'): Promise<Filter> {
  const question = {
    title: 'Filter the history',
    prompt: `Show only this ${by === 'dates' ? 'period' : by}`,
  };
  const any = { label: 'Any', icon: 'clear-all', value: { [by]: undefined } };
  if (by === 'kind')
    return steps.pick<Filter>([any, ...KINDS.map((kind) => ({ label: kind, value: { kind } }))], question);
  if (by === 'dates') {
    const open = { since: undefined, until: undefined };
    const recent = Object.entries(RECENT_DAYS).map(([dates, count]) => ({
      label: dates,
      value: { ...open, dates, since: Date.now() / 1000 - count * 86_400 },
    }));
    const chosen = await steps.pick<Filter | null>(
      [{ ...any, value: { ...open, dates: undefined } }, ...recent, { label: 'Other days…', value: null }],
      question,
    );
    return (
      chosen ??
      steps.type(
        { ...question, prompt: 'A day, or the first and the last.', example: '2026-03-01..2026-03-31' },
        (dates) => ({ dates, ...days(dates) }),
      )
    );
  }
  const names = new Set((await pastPools(app.engines.real)).flatMap((entry) => entry[by] ?? []));
  const choiceOf = (name: string) => ({
    label: shortName(name),
    description: by === 'cluster' ? name : '',
    value: { [by]: name },
  });
  return steps.pick<Filter>([any, ...[...names].map(choiceOf)], { ...question, typed: choiceOf });
}

export async function filterHistory(app: App, { cluster, pool }: Target): Promise<void> {
  const { history } = app;
  if (cluster !== undefined) return history.setFilter({ cluster, pool });
  const now = history.filter;
  const chosen = await Steps.run(async (steps) => {
    const by = await steps.pick(
      [
        { label: 'Cluster', description: now.cluster, icon: 'cloud', value: 'cluster' as const },
        { label: 'Pool', description: now.pool, icon: 'server', value: 'pool' as const },
        { label: 'Kind', description: now.kind, icon: 'symbol-event', value: 'kind' as const },
        { label: 'Date', description: now.dates, icon: 'calendar', value: 'dates' as const },
      ],
      { title: 'Filter the history', prompt: 'Filter by' },
    );
    return askFilter(steps, app, by);
  });
  history.setFilter({ ...now, ...chosen });
}

async function trendChoices({ engines: { real } }: App) {
  const [own, recorded] = await Promise.all([
    pastPools(real),
    recordedPools(real, setting('recorderFolders')),
  ]);
  const choices = [...own, ...recorded].flatMap(({ pool, ...name }: ClusterName & { pool?: string }) => {
    const description = dotted(name.sandbox && 'sandbox', name.cluster, name.folder);
    return pool === undefined ? [] : { label: pool, description, icon: 'server', value: { ...name, pool } };
  });
  return [...new Map(choices.map((choice) => [`${choice.label} ${choice.description}`, choice])).values()];
}

export async function showTrend(app: App, target: Target): Promise<void> {
  const known = target.id === undefined ? target : (await app.engines.real.operations.view(target.id)).record;
  const chosen =
    known.cluster !== undefined && known.pool != null
      ? { cluster: known.cluster, pool: known.pool, sandbox: known.sandbox ?? false }
      : await pick(trendChoices(app), {
          title: 'Trend',
          prompt: 'Choose a pool',
          whenEmpty: 'The history is empty.',
        });
  await app.panels.open({ view: 'trend', ...chosen });
}

export async function prune(app: App): Promise<void> {
  const engine = app.engines.real;
  const seconds = await type(
    {
      title: 'Delete old history',
      prompt: 'Delete what ended before this UTC date, or longer ago than this.',
      value: '90d',
    },
    cutoff,
  );
  const found = await waiting('Looking through the history', () => findPrunable(engine, seconds));
  const { before, question } = describePrune(engine, found, seconds);
  if (found.units.length === 0)
    return notify('Information', `There is nothing to delete from before ${before}.`);
  await confirm(question, 'Delete');
  try {
    const pruned = await waiting('Deleting', (signal) => deleteFound(engine, found, signal));
    notify('Information', `Deleted ${amountOf(pruned)}.`);
  } finally {
    app.activity.runsChanged(0);
    app.history.reload();
  }
}
