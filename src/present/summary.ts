import type { GroupSummary } from '../core/analysis/summary';
import { plural } from '../core/text';
import { formatDuration, formatRange } from '../core/time/duration';
import { slowestPhase } from '../core/measure/milestones';
import { phaseWords } from './phases';
import { CLOCK_LABELS } from './clocks';

/** "The nodes finished last in 7 of 10, the control plane in 2; 1 too close to call." */
export function bottleneckSentence({ bottlenecks }: Pick<GroupSummary, 'bottlenecks'>): string | null {
  const { nodes, 'control-plane': controlPlane, 'too-close': close } = bottlenecks;
  const judged = nodes + controlPlane + close;
  if (judged === 0) return null;
  if (close === judged) return `Which clock stopped last was too close to call in ${close} of ${judged}.`;
  const rest = close > 0 ? `; ${close} too close to call` : '';
  const also = (who: string, count: number) => (count > 0 ? `, ${who} in ${count}` : '');
  return nodes >= controlPlane
    ? `The nodes finished last in ${nodes} of ${judged}${also('the control plane', controlPlane)}${rest}.`
    : `The control plane finished last in ${controlPlane} of ${judged}${also('the nodes', nodes)}${rest}.`;
}

/** "Left out as known only roughly: 2 times of the nodes (2.3 to 18.1 s)." */
export function roughSentence({ rough }: Pick<GroupSummary, 'rough'>): string | null {
  const parts = rough.map(
    ({ clock, n, low, high }) =>
      `${plural(n, 'time')} of the ${CLOCK_LABELS[clock].toLowerCase()} (${formatRange(low, high)})`,
  );
  return parts.length > 0 ? `Left out as known only roughly: ${parts.join(' and ')}.` : null;
}

export function phaseSentence({ phases }: Pick<GroupSummary, 'phases'>): string | null {
  const slowest = slowestPhase(phases);
  return (
    slowest &&
    `The longest measured phase of a node's start was ${phaseWords(slowest)} (median ${formatDuration(slowest.seconds)}).`
  );
}

/** What is to be said of a group beside its figures. */
export function groupSentence(summary: GroupSummary): string | null {
  return (
    [bottleneckSentence(summary), phaseSentence(summary), roughSentence(summary)].filter(Boolean).join(' ') ||
    null
  );
}
