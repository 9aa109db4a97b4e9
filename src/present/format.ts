// The core words its own errors with these, so they live there; hosts and panels take them from here.
export { FEWEST_SAMPLES, formatChange, formatInterval } from '../core/analysis/comparison';
export { CLOCKS, groupBy, groupName, secondsOn } from '../core/analysis/groups';
export { figureOf, isGuess, isRough, knownSeconds, sampleOf } from '../core/analysis/precision';
export { shortName } from '../core/pools/cluster';
export { listOf, plural, sameName } from '../core/text';
export {
  formatBounds,
  formatDuration,
  formatRange,
  formatTime,
  printedSeconds,
  roundDown,
  roundUp,
} from '../core/time/duration';

export function capitalized(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}
