import { max } from 'd3-array';
import type { OperationView } from '../../src/core/operation/view';
import type { OperationRecord } from '../../src/core/measure/record';
import { liveAxis } from '../../src/present/axis';
import { Chart, Row, Ticks } from '../charts/chart';
import { ClockBar } from '../charts/clocks';
import { useChoice } from '../host';
import { Icon, OUTCOMES } from '../parts/icon';
import { Section } from '../parts/layout';
import { LongList } from '../parts/long-list';
import { CLOCK_LABELS, latestTimeText, timeText } from '../../src/present/clocks';
import { CLOCKS, knownSeconds } from '../../src/present/format';
import { NodeSections } from './node-sections';
import { lastKnown } from '../../src/present/timeline';

const ROW_HEIGHT = 30;

function StepBars({ step, elapsed }: { step: OperationRecord; elapsed: number | null }) {
  return (
    <>
      {CLOCKS.map((clock) => {
        const { state } = step[clock];
        const growing = state === 'running' && elapsed !== null;
        const to = growing ? elapsed : knownSeconds(step[clock]);
        return to !== null && <ClockBar clock={clock} state={state} from={0} to={to} growing={growing} />;
      })}
    </>
  );
}

function inWords(step: OperationRecord): string {
  return CLOCKS.map((clock) => {
    const { state } = step[clock];
    return `${CLOCK_LABELS[clock]}: ${(state === 'done' ? timeText(step[clock]) : null) ?? state}`;
  }).join('. ');
}

/** Each step from its own start, then the nodes of the chosen one: the latest, until the reader picks another. */
export function Steps({ operation: { record, elapsed } }: { operation: OperationView }) {
  const { steps = [], plannedSteps = [] } = record;
  const [picked, pick] = useChoice<number | null>('step', null);
  const latest = steps.length - 1;
  const chosen = picked ?? latest;
  const elapsedOf = (index: number) => (index === latest ? elapsed : null);
  const axis = liveAxis(Math.max(elapsed ?? 0, max(steps, lastKnown) ?? 0), elapsed !== null);

  function row(to: number, index: number) {
    const step = steps[index];
    const place = { index, of: plannedSteps.length };
    const title = (
      <>
        Step {index + 1}
        <span class="muted">
          from {plannedSteps[index - 1] ?? record.from} to {to}
        </span>
      </>
    );
    if (!step) {
      const label = (
        <span class="step">
          <Icon name="circle-large" />
          {title}
        </span>
      );
      const value = <span class="muted">{record.outcome === 'running' ? 'Planned' : 'Not run'}</span>;
      return <Row class="paired" place={place} label={label} value={value} />;
    }
    const { icon, tone, word } = OUTCOMES[step.outcome];
    const total = step.outcome === 'succeeded' ? latestTimeText([step.controlPlane, step.nodes]) : null;
    const choose = () => pick(index === latest ? null : index);
    return (
      <Row
        class={`paired ${index === chosen ? 'chosen' : ''}`}
        place={place}
        description={inWords(step)}
        value={total ?? <span class="muted">{word}</span>}
        label={
          <button type="button" class="step" aria-pressed={index === chosen} onClick={choose}>
            <Icon name={icon} tone={tone} />
            {title}
          </button>
        }
      >
        <StepBars step={step} elapsed={elapsedOf(index)} />
      </Row>
    );
  }

  const shown = steps[chosen];
  return (
    <>
      <Section title="Steps" aside="The clocks above are their sums, without the pauses">
        <Chart axis={axis} running={elapsed !== null}>
          <Ticks />
          <LongList label="Steps" items={plannedSteps} rowHeight={ROW_HEIGHT} row={row} />
        </Chart>
      </Section>
      {shown && (
        <NodeSections
          record={shown}
          elapsed={elapsedOf(chosen)}
          axis={axis}
          scope={` in step ${chosen + 1}`}
        />
      )}
    </>
  );
}
