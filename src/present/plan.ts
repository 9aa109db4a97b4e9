import type { Plan } from '../core/operation/plan/plan';
import type { Change } from '../core/pools/change';
import { listOf, plural } from '../core/text';
import { formatDuration } from '../core/time/duration';
import { forecastSentence } from './forecast';
import { newPoolLines } from './new-pool';
import type { Question } from './questions';
import { withFindings } from './findings';
import { titleOf } from './title';

/** What an upgrade is given in place of the pool's own settings. */
export function surgeLines(change: Change | undefined): string[] {
  if (change?.action !== 'upgrade') return [];
  const settings = [
    change.strategy && `strategy ${change.strategy}`,
    change.maxSurge && `max surge ${change.maxSurge}`,
    change.maxUnavailable && `max unavailable ${change.maxUnavailable}`,
  ].filter(Boolean);
  return settings.length > 0 ? [`Settings for this upgrade: ${settings.join(', ')}.`] : [];
}

/** The words of a confirmation: a question's worth of title, and the lines beneath it. */
export function describePlan(plan: Plan): Question {
  const { cluster, change, from, to, steps, leaving, environment, nodesProblem } = plan;
  const details = [`Cluster: ${cluster.ref}${plan.sandbox ? ' (sandbox)' : ''}`];
  if (from !== null && to !== null) {
    const size = environment.size ? ` (${environment.size})` : '';
    details.push(from === to ? `Nodes: ${from}${size}` : `Nodes: ${from} → ${to}${size}`);
  }
  if (change.action === 'create') details.push(...newPoolLines({ ...change, ...plan.newPool }));
  if (change.action === 'upgrade') {
    const wanted = plan.target?.version ?? plan.target?.image ?? 'the latest node image';
    details.push(`Each node is drained and then runs ${wanted}.`);
    details.push(...surgeLines(change));
    if (plan.overridden.length > 0)
      details.push(`Put back once the upgrade is complete: ${listOf(plan.overridden)}.`);
  }
  if (change.action === 'update') details.push("One label of Poolwatch's own is changed; all else stays.");
  if (steps) {
    details.push(
      `${plural(steps.length, 'step')}, ${formatDuration(plan.pauseSeconds)} apart: ${listOf(steps.map(String))}`,
    );
  }
  if (leaving.length > 0) details.push(`Machines to delete: ${listOf(leaving.map(({ name }) => name))}`);
  if (plan.drains === 'all') details.push('Its nodes are cordoned and drained first.');
  else if (plan.drains && leaving.some(({ node }) => node !== null))
    details.push('Their nodes are cordoned and drained first.');
  if (plan.forecast || plan.rollout) details.push(forecastSentence(plan.forecast));
  if (nodesProblem) details.push(`The nodes cannot be timed. ${nodesProblem.message}`);
  return {
    title: `${titleOf({ request: change, from, to, cluster: cluster.ref })}${change.pool === undefined ? '' : ` in ${cluster.name}`}`,
    ...(plan.choices.length > 1 ? { choices: plan.choices } : {}),
    details: [...details, ...withFindings(plan)],
    destructive: change.action === 'delete' || change.action === 'upgrade' || (to ?? 0) < (from ?? 0),
  };
}
