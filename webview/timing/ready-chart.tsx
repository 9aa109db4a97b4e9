import { max } from 'd3-array';
import { scaleLinear } from 'd3-scale';
import { area, curveStepAfter } from 'd3-shape';
import type { OperationRecord } from '../../src/core/measure/record';
import { percent } from '../../src/present/axis';
import { Caption, placed, Row, useAxis } from '../charts/chart';
import { figureOf, formatDuration } from '../../src/present/format';
import type { Now } from '../charts/stretches';
import { thinned, type Count } from './thinning';

function inWords({ readyOverTime, lowestReady, controlPlane, cloud }: OperationRecord): string {
  const [first, last] = [readyOverTime[0], readyOverTime.at(-1)];
  const end = controlPlane.state === 'done' ? figureOf(controlPlane) : null;
  const atEnd = end === null ? undefined : readyOverTime.findLast(({ seconds }) => seconds <= end);
  return [
    `Ready nodes over time: ${first?.ready ?? 0} at the start`,
    lowestReady !== null && lowestReady < (first?.ready ?? 0) && `${lowestReady} at the lowest`,
    atEnd && `${atEnd.ready} when ${cloud} finished`,
    last && last !== first && `${last.ready} from ${formatDuration(last.seconds)} on`,
  ]
    .filter(Boolean)
    .join(', ');
}

/** The line is drawn to the axis's end and uncovered as time passes, so it needs no redrawing. */
export function ReadyChart({ record, now }: { record: OperationRecord; now: Now }) {
  const axis = useAxis();
  const { readyOverTime, nodes, controlPlane, cloud } = record;
  const top = Math.max(1, nodes.expected ?? 0, max(readyOverTime, ({ ready }) => ready) ?? 0);
  const y = scaleLinear([0, top], [100, 0]);
  const latest = readyOverTime.at(-1)?.ready ?? 0;
  const points = [...thinned(readyOverTime, axis), { seconds: axis.end, ready: latest }];
  const filled = area<Count>()
    .curve(curveStepAfter)
    .x(({ seconds }) => axis.at(seconds))
    .y0(100)
    .y1(({ ready }) => y(ready));
  const { width } = placed(axis, { from: 0, to: now.seconds, growing: now.running });
  const levels = [top, 0, nodes.expected, readyOverTime[0]?.ready, record.lowestReady]
    .filter((level) => level != null)
    .filter((level, index, all) => all.slice(0, index).every((other) => Math.abs(y(other) - y(level)) > 14));
  const ended = { done: 'finished', failed: 'failed', cancelled: 'stopped' }[controlPlane.state as string];
  const end = figureOf(controlPlane);
  return (
    <Row class="ready-chart" description={inWords(record)}>
      {ended && end !== null && (
        <Caption from={end} to={end}>
          {cloud} {ended}
        </Caption>
      )}
      <div class="field">
        {nodes.expected !== null && nodes.expected > 0 && (
          <span class="wanted" style={{ top: percent(y(nodes.expected)) }} />
        )}
        {levels.map((level) => (
          <span class="level" style={{ top: percent(y(level)) }}>
            {level === nodes.expected && level > 0 && <span class="muted">wanted </span>}
            {level}
          </span>
        ))}
        <div class="uncovered" style={{ '--until': width }}>
          <svg class="plot nodes" viewBox="0 0 100 100" preserveAspectRatio="none">
            <path class="area" d={filled(points) ?? ''} />
            <path class="line" d={filled.lineY1()(points) ?? ''} />
          </svg>
        </div>
        <span class="point latest" style={{ left: width, top: percent(y(latest)) }} />
      </div>
    </Row>
  );
}
