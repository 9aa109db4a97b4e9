import {
  byMilestone,
  inOrder,
  MILESTONES,
  phasesBetween,
  type MilestoneTimes,
  type Phase,
} from '../../measure/milestones';
import { timestampOrNull, type DatedStart } from './node-start';
import type { RecordedStart } from './outside';
import type { NodeStart } from './result';

type About = Pick<NodeStart, 'pool' | 'traits' | 'notes'>;

const NONE: never[] = [];

/** A year has some 100,000 of these and a screen shows ten, so their dates are written only when asked for. */
class RecordedNode implements NodeStart {
  readonly pool: string;
  readonly traits: NodeStart['traits'];
  readonly notes: string[];
  readonly phases: Phase[];
  readonly seconds: number | null;
  readonly heldBy = NONE;
  readonly clockOffset = null;
  readonly gone = true;

  constructor(
    readonly name: string,
    readonly times: MilestoneTimes,
    { pool, traits, notes }: About,
  ) {
    this.pool = pool;
    this.traits = traits;
    this.notes = notes;
    this.phases = phasesBetween(times);
    const total = this.phases.reduce((sum, { seconds }) => sum + seconds, 0);
    this.seconds = this.phases.length > 0 ? Math.round(total * 1000) / 1000 : null;
  }

  get milestones(): NodeStart['milestones'] {
    return byMilestone((milestone) => timestampOrNull(this.times[milestone]));
  }

  get sources(): NodeStart['sources'] {
    const known = MILESTONES.filter((milestone) => this.times[milestone] !== null);
    return Object.fromEntries(known.map((milestone) => [milestone, 'journal']));
  }

  toJSON(): NodeStart {
    const { name, pool, milestones, sources, phases, seconds, heldBy, traits, clockOffset, gone, notes } =
      this;
    return { name, pool, milestones, sources, phases, seconds, heldBy, traits, clockOffset, gone, notes };
  }
}

/** A node that only a journal knows. `offset` takes the journal's clock to the API server's. */
export function dateRecorded(
  { name, times: given }: RecordedStart,
  about: About,
  offset: number,
): DatedStart {
  const times = inOrder(given);
  if (offset !== 0)
    for (const milestone of MILESTONES) if (times[milestone] !== null) times[milestone] += offset;
  return { start: new RecordedNode(name, times, about), times, readyLost: false, waiters: NONE };
}

/** A node's milestones in seconds since the epoch. */
export function timesOf(node: NodeStart): MilestoneTimes {
  if (node instanceof RecordedNode) return node.times;
  return byMilestone((milestone) => Date.parse(node.milestones[milestone] ?? '') / 1000 || null);
}
