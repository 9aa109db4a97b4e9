import { scaleLinear } from 'd3-scale';
import type { ComponentChildren } from 'preact';
import type { ClockName } from '../../core/analysis/groups';
import { formatDuration } from '../../core/time/duration';

export type Tone = ClockName | 'wait' | 'bad' | 'soft';

/** Places are percentages, so that a chart fits any width while its text keeps its size. */
export interface Axis {
  x: (seconds: number) => string;
  width: (from: number, to: number) => string;
  ticks: { seconds: number; label: string }[];
}

export interface Lane {
  label: string;
  height: number;
  draw: (axis: Axis) => ComponentChildren;
}

function axisOf(from: number, to: number): Axis {
  const [unit, name] = to > 3 * 3600 ? [3600, 'h'] : to - from > 600 ? [60, 'min'] : [1, 's'];
  const scale = scaleLinear([from / unit, Math.max(to, from + 0.1) / unit], [0, 100]).nice(5);
  const percent = (value: number) => `${value.toFixed(2)}%`;
  return {
    x: (seconds) => percent(scale(seconds / unit)),
    width: (start, end) => percent(Math.max(0.1, scale(end / unit) - scale(start / unit))),
    ticks: scale.ticks(5).map((tick) => ({ seconds: tick * unit, label: `${tick} ${name}` })),
  };
}

/** Lanes over one axis of seconds. */
export function Chart({
  title,
  from = 0,
  to,
  lanes,
}: {
  title: string;
  from?: number;
  to: number;
  lanes: Lane[];
}) {
  const axis = axisOf(from, to);
  const { x, ticks } = axis;
  return (
    <div role="img" aria-label={title}>
      {lanes.map(({ label, height, draw }) => (
        <div class="lane">
          <span>{label}</span>
          <svg height={height}>
            {ticks.map(({ seconds }) => (
              <line class="grid" x1={x(seconds)} x2={x(seconds)} y1={0} y2={height} />
            ))}
            {draw(axis)}
          </svg>
        </div>
      ))}
      <div class="lane">
        <span />
        <svg height={22}>
          {ticks.map(({ seconds, label }) => (
            <text x={x(seconds)} y={16} text-anchor="middle">
              {label}
            </text>
          ))}
        </svg>
      </div>
    </div>
  );
}

export function bar(axis: Axis, tone: string, [from, to]: [number, number], y: number, height: number) {
  return (
    <rect
      class={tone}
      x={axis.x(from)}
      width={axis.width(from, to)}
      y={y}
      height={height}
      rx={Math.min(2, height / 3)}
    />
  );
}

/** Every value as a dot, outliers hollow, and a line at the median. */
export function dotLane(
  label: string,
  tone: Tone,
  times: { values: number[]; median: number | null; outliers?: number[] },
): Lane {
  const { values, median, outliers = [] } = times;
  const draw = ({ x }: Axis) => (
    <g class={tone}>
      {values.map((value, index) => (
        <circle
          class={outliers.includes(value) ? 'outlier' : 'dot'}
          cx={x(value)}
          cy={9 + ((index * 5) % 13)}
          r={3.5}
        >
          <title>{formatDuration(value)}</title>
        </circle>
      ))}
      {median !== null && <line x1={x(median)} x2={x(median)} y1={2} y2={28} stroke-width={2} />}
    </g>
  );
  return { label, height: 30, draw };
}

export function Legend({ entries }: { entries: [tone: string, label: string][] }) {
  return (
    <p class="legend note">
      {entries.map(([tone, label]) => (
        <span>
          <i class={tone} />
          {label}
        </span>
      ))}
    </p>
  );
}
