import { taintKey } from '../../pools/readiness';
import { listOf } from '../../text';
import type { Instant } from '../../time/clock';
import { formatDuration } from '../../time/duration';
import { secondsBetween } from '../../time/elapsed';
import type { AtMostGoal, Goal, ReadyGoal } from '../../measure/events';
import { readNodeClock } from '../../measure/fold';
import { excusedBy, isExcused, missingNodes } from '../../measure/goal';
import type { PoolNodes } from './pool-nodes';
import type { OperationLog } from '../log';
import type { PoolAccess } from '../pool-access';

/** With no settled node to go by, a taint that stays this long is taken for the pool's own. */
const TAINT_PATIENCE_SECONDS = 300;
/** By then Kubernetes has marked any Node without a machine as not Ready. */
const ORPHAN_SECONDS = 120;

/** Settles, once the cloud is done, what could not be known at the start: which nodes and taints are the change's. */
export class GoalReview {
  private machinesChecked = false;
  private declarationsRead = false;
  private taintedSince: Instant | undefined;

  constructor(
    private readonly log: OperationLog,
    private readonly access: PoolAccess,
    private readonly nodes: PoolNodes,
  ) {}

  async run(): Promise<void> {
    const { state } = this.log;
    const { goal, ledger, controlPlane } = state;
    if (!goal || (controlPlane.state !== 'done' && controlPlane.state !== 'not-applicable')) return;
    if (goal.type === 'at-most') return this.nameLeaving(goal);
    if (goal.type === 'ready' && controlPlane.state === 'not-applicable') this.awaitCompanions(goal);
    if (readNodeClock(state).reading.state === 'done')
      return goal.type === 'ready' ? this.setReplacementsAside(goal) : undefined;
    const orphansShown = this.log.afterControlPlane(ORPHAN_SECONDS).passed;
    if (goal.type === 'ready' && goal.surplus && ledger.disturbed.size === 0 && orphansShown)
      return this.revise({ ...goal, expected: goal.expected - goal.surplus, surplus: 0 });
    await this.judgeTaints(goal);
  }

  private revise(goal: Goal): void {
    this.log.emit({ type: 'goal', goal });
  }

  private async machines() {
    const { access, nodes } = this;
    this.machinesChecked = true;
    return access
      .pool()
      .then((pool) => pool && access.machinesWithNodes(pool, () => nodes.items()))
      .catch(() => null);
  }

  /** The cloud chose the machines. Those that it drained are the change's, unless something else went on too. */
  private async nameLeaving(goal: Goal & AtMostGoal): Promise<void> {
    const { ledger, controlPlane, diagnoses } = this.log.state;
    if (
      goal.exact ||
      goal.expected === 0 ||
      this.machinesChecked ||
      !ledger.atZero ||
      controlPlane.state !== 'done'
    )
      return;
    const asked = (goal.poweredOnly ? ledger.atZero.powered : ledger.atZero.total) - goal.expected;
    const members = ledger.first.filter(
      ({ name, ready }) => !goal.orphans?.includes(name) && (ready || !goal.poweredOnly),
    );
    const touched = ledger.tracks
      .timings(goal, diagnoses)
      .filter(
        ({ registered, cordoned, down, removed }) =>
          (registered ?? cordoned ?? down ?? removed) !== undefined,
      );
    const drained = touched
      .filter(({ name, cordoned }) => cordoned !== undefined || ledger.seen.get(name)?.leaving)
      .map(({ name }) => name);
    const plain = !goal.uneven && drained.length === asked;
    const machines = plain && touched.length === asked ? null : await this.machines();
    const kept = new Set(
      machines
        ?.filter(({ machine }) => !goal.poweredOnly || machine.condition !== 'deallocated')
        .map(({ node }) => node?.name),
    );
    const gone = machines ? members.map(({ name }) => name).filter((name) => !kept.has(name)) : drained;
    if (!machines && !plain) return;
    const leaving = plain && drained.every((name) => gone.includes(name)) ? drained : gone;
    // A listing can still show a machine that is deleted.
    if (leaving.length >= asked || goal.uneven) this.revise({ ...goal, leaving, exact: true });
  }

  /** Where only the nodes show a change, one that registers before the others are Ready is part of it. */
  private awaitCompanions(goal: Goal & ReadyGoal): void {
    const { state, intent } = this.log;
    const { ledger } = state;
    // Past the deadline, the pool's own count has the last word.
    if (goal.excused || intent.from === null || this.log.deadline.passed) return;
    const stays = (name: string) => {
      const node = ledger.nodes.get(name);
      return node !== undefined && !node.leaving;
    };
    // The count at the start can include nodes that an earlier scale-down was still removing.
    const standing = ledger.first.filter(({ name }) => ledger.bystanders.has(name) || stays(name)).length;
    const metAt = readNodeClock(state).reading.seconds ?? -Infinity;
    const arrived = ledger.tracks
      .timings(goal, state.diagnoses)
      .filter(({ name, registered }) => registered !== null && registered < metAt && stays(name));
    const expected = Math.min(intent.from, standing) + arrived.length;
    if (expected <= goal.expected) return;
    this.revise({ ...goal, expected });
    this.awaitCompanions({ ...goal, expected });
  }

  /** A machine that replaces a lost one must not stand in for one that the change adds. */
  private async setReplacementsAside(goal: Goal & ReadyGoal): Promise<void> {
    const { ledger, intent } = this.log.state;
    const departed =
      ledger.disturbed.size + ledger.first.filter((node) => node.leaving && isExcused(goal, node)).length;
    if (
      departed === 0 ||
      this.machinesChecked ||
      goal.replacements !== undefined ||
      intent.origin !== 'poolwatch'
    )
      return;
    const isNew = (node: { name: string; providerId?: string | null }) =>
      !ledger.bystanders.has(node.name) && !isExcused(goal, node);
    const added = (await this.machines())?.filter(
      ({ machine, node }) => isNew(node ?? machine) && node?.leaving == null,
    );
    const asked = goal.expected - ledger.bystanders.size;
    const extra = Math.min(departed, added ? added.length - asked : -missingNodes(goal, ledger.counts));
    if (extra <= 0) return;
    if (added?.every(({ machine }) => machine.sequence !== undefined)) {
      const later = added.sort((a, b) => (a.machine.sequence ?? 0) - (b.machine.sequence ?? 0)).slice(-extra);
      const names = later.map(({ machine, node }) => node?.name ?? machine.name);
      const providerIds = later.flatMap(({ machine }) => machine.providerId?.toLowerCase() ?? []);
      this.log.warn(`Replaces a lost node, and so not awaited: ${listOf(names)}.`);
      return this.revise({
        ...goal,
        excused: [...excusedBy(goal), ...names, ...providerIds],
        replacements: 0,
      });
    }
    this.log.warn(
      'A lost node was replaced meanwhile. Its replacement cannot be told from the new nodes, so the bounds cover both.',
    );
    this.revise({ ...goal, replacements: extra });
  }

  private async judgeTaints(goal: Goal): Promise<void> {
    const { log, access } = this;
    const { ledger } = log.state;
    const doubtful = new Set(
      [...ledger.nodes.values()].flatMap((node) =>
        node.ready && !node.leaving ? ledger.taints.toShed(node) : [],
      ),
    );
    if (ledger.taints.witnessed || doubtful.size === 0) return void (this.taintedSince = undefined);
    const accept = (keys: string[]) =>
      this.revise({ ...goal, permanentTaints: [...(goal.permanentTaints ?? []), ...keys] });
    const now = access.services.clock.now();
    this.taintedSince ??= now;
    if (!this.declarationsRead) {
      // A new pool shows only now what it took over from another, and what the cloud added.
      const pool = await access.pool().catch(() => null);
      this.declarationsRead = pool !== null;
      const declared = pool?.taints.map(taintKey).filter((key) => doubtful.has(key)) ?? [];
      if (declared.length > 0) return accept(declared);
    }
    const waited = secondsBetween(this.taintedSince, now);
    if (waited < TAINT_PATIENCE_SECONDS && log.deadline.secondsLeft() > 0) return;
    log.warn(
      `The pool does not declare the taint ${listOf([...doubtful])}. It stayed for ${formatDuration(waited)}, so it is taken as permanent. If nodes shed it later, add it to the start-up taints.`,
    );
    accept([...doubtful]);
  }
}
