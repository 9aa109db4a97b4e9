import { cumsum } from 'd3-array';
import type { ClockName } from '../../src/core/analysis/groups';
import type { UsualTime } from '../../src/core/analysis/usual';
import type { OperationView } from '../../src/core/operation/view';
import { gapText } from '../../src/present/verdict';
import type { Axis } from '../../src/present/axis';
import { Bar, Caption, Chart, Legend, Point, Row, Ticks } from '../charts/chart';
import { ClockBar, ClockLabel } from '../charts/clocks';
import { CLOCKS, formatTime, isGuess, isRough, knownSeconds, secondsOn } from '../../src/present/format';
import { clockFace } from './clock-face';

interface RaceProps {
  operation: OperationView;
  usual: UsualTime | null;
  axis: Axis;
}

function Lane({ operation, usual, axis, clock }: RaceProps & { clock: ClockName }) {
  const { record } = operation;
  const { state, seconds: time, low, high } = record[clock];
  const { seconds: shown, ticking } = clockFace(operation, clock);
  const seconds = isGuess(record[clock]) ? low : shown;
  const joints = cumsum(record.steps?.slice(0, -1) ?? [], (step) => knownSeconds(step[clock]));
  const usualSeconds = record.outcome === 'running' ? usual?.[clock]?.median : undefined;
  const vague = low !== null && high !== null && axis.at(high) - axis.at(low) > 1;
  return (
    <Row
      class="lane"
      label={<ClockLabel clock={clock} />}
      value={time !== null && !isRough(record[clock]) && formatTime(time)}
    >
      {seconds !== null && seconds > 0 && (
        <ClockBar clock={clock} state={state} from={0} to={seconds} growing={ticking} />
      )}
      {seconds !== null && Array.from(joints, (at) => <Point kind="joint" at={at} />)}
      {vague && <Bar kind="whisker" from={low} to={high} />}
      {usualSeconds !== undefined && <Point kind="usual" at={usualSeconds} />}
    </Row>
  );
}

/** From the first clock's end to the second's, or to now while the second runs. */
function Gap({ operation }: Pick<RaceProps, 'operation'>) {
  const { record, showing } = operation;
  const [controlPlane, nodes] = CLOCKS.map((clock) =>
    record[clock].state === 'done' ? record[clock].seconds : null,
  );
  if (controlPlane != null && nodes != null) {
    const extent = { from: Math.min(controlPlane, nodes), to: Math.max(controlPlane, nodes) };
    const [first, last] =
      controlPlane < nodes ? [record.controlPlane, record.nodes] : [record.nodes, record.controlPlane];
    if (record.bottleneck !== 'too-close' && (isRough(first) || isRough(last)))
      [extent.from, extent.to] = [first.high ?? extent.from, last.low ?? extent.to];
    if (record.bottleneck === 'too-close' && (isGuess(first) || isGuess(last))) return null;
    const later = record.bottleneck === 'nodes' ? 'Nodes' : record.cloud;
    return (
      <>
        <Bar kind="gap" {...extent} />
        <Caption {...extent}>
          {record.bottleneck === 'too-close' ? (
            'Too close to call'
          ) : (
            <>
              {later} <strong>{gapText(record)?.replace(/\d/, '+$&') ?? 'last'}</strong>
            </>
          )}
        </Caption>
      </>
    );
  }
  const first = secondsOn(record, 'controlPlane') ?? secondsOn(record, 'nodes');
  const second = CLOCKS.find((clock) => clockFace(operation, clock).ticking);
  return first != null && second ? <Bar kind="gap open" from={first} to={showing[second]} growing /> : null;
}

/** Both clocks from one start. It draws what the clocks and the verdict say, so it needs no words of its own. */
export function Race(props: RaceProps) {
  const { operation, usual, axis } = props;
  const running = operation.record.outcome === 'running';
  return (
    <div aria-hidden="true">
      <Chart axis={axis} running={operation.elapsed !== null} class="race">
        <Ticks />
        {CLOCKS.map((clock) => (
          <Lane {...props} clock={clock} />
        ))}
        <Row label={running && usual && <Legend entries={[['point usual', 'Usual time']]} />}>
          <Gap operation={operation} />
        </Row>
      </Chart>
    </div>
  );
}
