import { carries } from '../core/analysis/distribution';
import type { PodWaitReport, WaitSummary } from '../core/observe/pod-wait';
import { plural } from '../core/text';
import { formatDuration } from '../core/time/duration';

/** "median 41.0 s, longest 63.2 s", with a p90 where there are enough waits for one. */
export function waitSpread({ n, median, p90, max }: WaitSummary): string {
  if (n === 1) return formatDuration(max);
  const tail = carries(n, 90) ? `, p90 ${formatDuration(p90)}` : '';
  return `median ${formatDuration(median)}${tail}, longest ${formatDuration(max)}`;
}

/** What the figures leave out. Only with no figures and none of these is it true that no pod waited. */
export function podWaitNotes({ healthy, other, pending, untimed, unwatched }: PodWaitReport): string[] {
  if (unwatched) return ['The pods could not be read, so their waits are unknown.'];
  const notes = [
    ...(pending ? [`${plural(pending, 'pod is', 'pods are')} still Pending, with no node.`] : []),
    ...(untimed ? [`${plural(untimed, 'pod')} waited for a time that could not be measured.`] : []),
  ];
  return notes.length + healthy.length + other.length > 0 ? notes : ['No pod waited for a new node.'];
}
