import type { Problem } from '../errors';
import { listOf, plural } from '../text';
import { expectedOf, missingNodes } from './goal';
import type { NodeTiming } from './record';
import type { OperationState } from './state';

const NODES_NAMED = 20;

/** Nodes that wait for the same thing are named together, with what is known of the first. */
function byCause(waiting: NodeTiming[]): string[] {
  const causes = new Map<string, NodeTiming[]>();
  for (const timing of waiting) {
    const cause = timing.waitingFor ?? '';
    causes.set(cause, [...(causes.get(cause) ?? []), timing]);
  }
  return [...causes].slice(0, NODES_NAMED).map(([cause, timings]) => {
    const { daemonSetPods = [], events = [] } = timings[0]?.diagnosis ?? {};
    const details = [...daemonSetPods.map((pod) => `pod not Ready: ${pod}`), ...events.slice(0, 1)];
    const names = listOf(
      timings.map(({ name }) => name),
      NODES_NAMED,
    );
    return `${names} ${timings.length === 1 ? 'waits' : 'each wait'} for ${cause}${details.length > 0 ? ` [${details.join('; ')}]` : ''}`;
  });
}

/** The node clock's error: each node that is still awaited, and what it waits for. */
export function awaitedProblem(state: OperationState, waited: string): Problem {
  const { goal, ledger, unregistered } = state;
  if (!goal || goal.type === 'none')
    return { code: 'Timeout', message: `The nodes were still awaited ${waited}.` };
  const { ready, total, outdated } = ledger.counts;
  const waiting = ledger.tracks
    .timings(goal, state.diagnoses, { ending: state.abandoned ? 'abandoned' : null })
    .filter(({ waitingFor }) => waitingFor !== undefined);
  const awaited = waiting.length > 0 ? ` ${byCause(waiting).join('; ')}.` : '';

  if (goal.type === 'at-most') {
    const remaining = awaited || ` Still there: ${listOf([...ledger.nodes.keys()], NODES_NAMED)}.`;
    return {
      code: 'NodesNotRemoved',
      message: `${plural(total, 'node')} remained ${waited}, with ${goal.expected} wanted.${remaining}`,
    };
  }
  if (goal.type === 'upgraded') {
    return {
      code: 'NodesNotUpgraded',
      message: `${plural(outdated, 'node')} still ran the old version or image ${waited}, and ${ready} of ${goal.expected} were Ready.${awaited}`,
    };
  }
  const missing = missingNodes(goal, ledger.counts);
  const sentences = [`${ready} of ${expectedOf(goal, ledger.counts)} nodes were Ready ${waited}.`];
  if (
    state.controlPlane.state === 'failed' &&
    waiting.length + unregistered.length + state.claims.size === 0
  ) {
    return {
      code: 'NodesMissing',
      message: `${sentences.join('')} The rest never appeared, as the operation failed.`,
    };
  }
  if (awaited) sentences.push(`Registered, never Ready:${awaited}`);
  if (unregistered.length > 0)
    sentences.push(`Machine exists, never registered: ${listOf(unregistered, NODES_NAMED)}.`);
  else if (missing > 0) sentences.push(`${plural(missing, 'node')} never registered.`);
  for (const { name, waitingFor } of [...state.claims.values()].slice(0, NODES_NAMED)) {
    if (waitingFor !== undefined) sentences.push(`The claim ${name} waits for ${waitingFor}.`);
  }
  return {
    code: missing > 0 || unregistered.length > 0 ? 'NodesNotRegistered' : 'NodesNotReady',
    message: sentences.join(' '),
  };
}
