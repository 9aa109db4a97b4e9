import { messageOf, problemOf } from '../../errors';
import { nodeFinder } from '../../pools/machines';
import type { Deadline } from '../../time/deadline';
import type { ClusterNode } from '../../pools/node';
import { listOf } from '../../text';
import { isForcible } from '../plan/drain';
import type { Plan } from '../plan/plan';
import type { PoolNodes } from '../clocks/pool-nodes';
import type { OperationLog } from '../log';
import type { PoolAccess } from '../pool-access';

const UNCORDON_ATTEMPTS = 3;

/** The Nodes that the leaving machines have now, which may be more than when they were chosen. */
export function leavingNodes({ leaving }: Plan, nodes: PoolNodes): ClusterNode[] {
  const nodeOf = nodeFinder(nodes.items());
  return leaving.flatMap((machine) => nodeOf(machine) ?? []);
}

export function undrained(plan: Plan, nodes: PoolNodes, drained: ReadonlySet<string>): ClusterNode[] {
  if (plan.drains === null) return [];
  return (plan.drains === 'all' ? nodes.items() : leavingNodes(plan, nodes)).filter(
    ({ name }) => !drained.has(name),
  );
}

/** Cordons and drains the nodes that go. Ours are journalled first; one that was cordoned already is not ours. */
export async function drainFirst(
  log: OperationLog,
  access: PoolAccess,
  plan: Plan,
  nodes: PoolNodes,
  { deadline, drained }: { deadline: Deadline; drained: Set<string> },
) {
  const { services, signal } = access;
  const checkWritable = () => services.checkWritable(plan.cluster, plan.kube);
  const onProgress = (progress: string) => {
    if (progress !== log.state.progress) log.emit({ type: 'draining', progress });
  };
  // The evicted pods can make an autoscaler add nodes to the very pool that is going.
  for (;;) {
    const due = undrained(plan, nodes, drained);
    if (due.length === 0) break;
    const uncordoned = due.filter(({ cordoned }) => !cordoned).map(({ name }) => name);
    log.emit({ type: 'cordoning', nodes: [...new Set([...log.state.cordoned, ...uncordoned])] });
    await log.flush();
    for (const name of uncordoned) {
      signal.throwIfAborted();
      await checkWritable();
      await nodes.kube.setCordon(name, true);
    }
    const names = due.map(({ name }) => name);
    const seconds = Math.min(deadline.secondsLeft(), plan.forcedDrainSeconds ?? Infinity);
    await nodes.kube
      .drain(names, { seconds, signal, onProgress, beforeEviction: checkWritable })
      .catch((error: unknown) => {
        if (plan.forcedDrainSeconds === undefined || !isForcible(problemOf(error).code)) throw error;
        log.warn(
          `Forced: the drain was given up, and the pods that were left go with their nodes. ${messageOf(error)}`,
        );
      });
    for (const name of names) drained.add(name);
  }
  if (log.state.draining) log.emit({ type: 'draining', progress: null });
}

async function currentNodes(access: PoolAccess): Promise<ClusterNode[] | undefined> {
  const kube = await access.kubernetes();
  const watch = await kube?.watchNodes({ changes: () => undefined }, { precise: false });
  const nodes = watch?.items();
  watch?.close();
  return nodes;
}

/** Sorts the nodes that we cordoned by what the cloud has made of their machines. Those in neither list are gone. */
async function fateOfCordoned(log: OperationLog, access: PoolAccess) {
  const { state } = log;
  const { provider } = access;
  const { cordoned, controlPlane } = state;
  const surviving = { survivors: cordoned, doomed: [] };
  const unknown = { survivors: [], doomed: cordoned };
  const lost = state.interruption?.reason === 'lost';
  if (state.request !== 'accepted') return state.request === 'in-flight' && !lost ? unknown : surviving;
  if (controlPlane.state === 'running' && !lost) return unknown;
  const unseenEnd = controlPlane.state === 'running' || controlPlane.state === 'timed-out';
  const presumed = unseenEnd
    ? unknown
    : controlPlane.state === 'done'
      ? { survivors: [], doomed: [] }
      : surviving;
  try {
    const pool = await access.pool();
    if (!pool) return { survivors: [], doomed: [] };
    if (unseenEnd && pool.activity === 'changing') return unknown;
    const machines = await provider.machines(access.calls(), pool);
    const nodeOf = nodeFinder(
      (await currentNodes(access))?.filter(({ name }) => cordoned.includes(name)) ?? [],
    );
    if (!machines) return unseenEnd ? surviving : presumed;
    const nodesOf = (deleting: boolean) =>
      machines.flatMap((machine) =>
        (machine.condition === 'deleting') === deleting ? (nodeOf(machine)?.name ?? []) : [],
      );
    return { survivors: nodesOf(false), doomed: controlPlane.state === 'done' ? [] : nodesOf(true) };
  } catch (error) {
    access.debug(`could not see which machines remain: ${messageOf(error)}`);
    return presumed;
  }
}

/** Someone with more rights may have uncordoned them meanwhile. */
async function stillCordoned(access: PoolAccess, names: string[]): Promise<string[]> {
  const nodes = await currentNodes(access).catch(() => undefined);
  const open = new Set(nodes?.filter(({ cordoned }) => !cordoned).map(({ name }) => name));
  return names.filter((name) => !open.has(name));
}

/** Uncordons the nodes that we cordoned and that stay. Any others stay journalled for a resume. */
export async function releaseCordons(log: OperationLog, access: PoolAccess): Promise<void> {
  const { state } = log;
  const { services } = access;
  if (state.cordoned.length === 0) return;
  const { survivors, doomed } = await fateOfCordoned(log, access);
  let left = survivors;
  let failure: unknown;
  for (let attempt = 1; left.length > 0 && attempt <= UNCORDON_ATTEMPTS; attempt++) {
    if (attempt > 1) await services.clock.sleep(attempt);
    const stuck: string[] = [];
    for (const name of left) {
      try {
        await (await access.kubernetes())?.setCordon(name, false);
      } catch (error) {
        failure = error;
        stuck.push(name);
      }
    }
    left = stuck.length > 0 ? await stillCordoned(access, stuck) : [];
  }
  if (left.length + doomed.length === 0) return log.emit({ type: 'uncordoned' });
  if (left.length + doomed.length < state.cordoned.length)
    log.emit({ type: 'cordoning', nodes: [...left, ...doomed] });
  // Pods that landed on a doomed node would die without an eviction.
  if (doomed.length > 0)
    log.warn(
      `${listOf(doomed, 50)} stayed cordoned while their machines were being deleted. If that fails, a resume uncordons them.`,
      'uncordoned',
    );
  if (left.length > 0)
    log.warn(
      `Could not uncordon ${listOf(left, 50)}. Resume this operation, or run kubectl uncordon. ${messageOf(failure)}`,
      'uncordoned',
    );
}
