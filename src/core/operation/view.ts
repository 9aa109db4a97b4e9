import type { Instant } from '../time/clock';
import { recordOf } from '../measure/fold';
import type { OperationRecord } from '../measure/record';
import { outlookOf, type Outlook } from '../measure/remaining';
import type { OperationState } from '../measure/state';
import { withSteps } from '../measure/steps';
import type { CancelWay } from './cancelling';

/** An operation as a host draws it at one instant. */
export interface OperationView {
  record: OperationRecord;
  /** Seconds since zero, the current step's in a progressive scale. Null unless the clocks are running. */
  elapsed: number | null;
  /** What each running clock shows now; in a progressive scale, its earlier steps are included. */
  showing: { controlPlane: number; nodes: number };
  /** While an operation that has a forecast is on its way to its goal. */
  outlook?: Outlook;
  /** This process is its writer, so it can stop watching. */
  mine: boolean;
  resumable: boolean;
  /** Set where it can be cancelled from here. */
  cancels?: CancelWay;
}

export interface Followed {
  state: OperationState;
  live: boolean;
}

/** An operation runs on after its clocks, to read its last details or to watch the nodes after a failure. */
function hasTimeLeft(record: OperationRecord): boolean {
  const { outcome, steps, plannedSteps } = record;
  const { controlPlane, nodes } = steps?.at(-1) ?? record;
  if (outcome !== 'running' || controlPlane.state === 'failed') return false;
  const stepsLeft = (plannedSteps?.length ?? 0) > (steps?.length ?? 0);
  return (
    stepsLeft || record.phase !== 'timing' || controlPlane.state === 'running' || nodes.state === 'running'
  );
}

export function viewOf(
  { state, live }: Followed,
  steps: Followed[],
  now: Instant,
  mine: boolean,
): OperationView {
  const own = recordOf(state, live);
  const record =
    state.intent.plannedSteps && !state.imported
      ? withSteps(
          own,
          steps.map((step) => recordOf(step.state, step.live)),
        )
      : own;
  const zero = (steps.at(-1)?.state ?? state).zero;
  const elapsed = record.phase === 'timing' && zero ? Math.max(0, zero.place(now).best) : null;
  const showing = (clock: 'controlPlane' | 'nodes') =>
    (record.steps ?? [record]).reduce(
      (sum, step) => sum + (step[clock].seconds ?? (step[clock].state === 'running' ? (elapsed ?? 0) : 0)),
      0,
    );
  const first = (steps[0]?.state ?? state).zero;
  const outlook = first && hasTimeLeft(record) ? outlookOf(state, first.place(now).best) : null;
  return {
    record,
    elapsed,
    showing: { controlPlane: showing('controlPlane'), nodes: showing('nodes') },
    ...(outlook ? { outlook } : {}),
    mine,
    resumable: !live && !state.finished,
  };
}
