type Interval = [from: number, to: number];

/**
 * Turns seconds since a run's start into seconds of its work. The cloud goes on while nobody watches, so a break is
 * idle only where none of the `busy` intervals covers it.
 */
export function withoutIdleTime(breaks: Interval[], busy: Interval[]): (seconds: number) => number {
  const inOrder = busy.toSorted(([a], [b]) => a - b);
  const idle: Interval[] = [];
  for (const [start, end] of breaks) {
    let from = start;
    for (const [began, ended] of inOrder) {
      if (began >= end) break;
      if (began > from) idle.push([from, began]);
      from = Math.max(from, ended);
    }
    if (from < end) idle.push([from, end]);
  }
  return (seconds) =>
    idle.reduce((left, [from, to]) => left - Math.max(0, Math.min(to, seconds) - from), seconds);
}
