import { messageOf } from '../errors';
import type { KubeCluster } from '../pools/kubernetes';
import { listOf } from '../text';
import type { LeavingMachine } from './plan';
import type { PoolNodes } from './pool-nodes';
import type { Session } from './session';

const UNCORDON_ATTEMPTS = 3;

/** Cordons and drains the leaving nodes. Ours are journalled first; one that was cordoned already is not ours. */
export async function drainLeaving(
  session: Session,
  nodes: PoolNodes,
  leaving: LeavingMachine[],
  seconds: number,
) {
  const names = new Set(leaving.map(({ node }) => node));
  const present = nodes.items().filter(({ name }) => names.has(name));
  const ours = [
    ...new Set([
      ...session.state.cordoned,
      ...present.filter((node) => !node.cordoned).map(({ name }) => name),
    ]),
  ];
  session.emit({ type: 'cordoning', nodes: ours });
  await session.writer.flush();
  for (const name of ours) {
    session.signal.throwIfAborted();
    await nodes.kube.setCordon(name, true);
  }
  const onProgress = (progress: string) => {
    if (progress !== session.state.progress) session.emit({ type: 'draining', progress });
  };
  await nodes.kube.drain(
    present.map(({ name }) => name),
    { seconds, signal: session.signal, onProgress },
  );
  session.emit({ type: 'draining', progress: null });
}

/** Uncordons the nodes that we cordoned and did not remove. If it cannot, they stay journalled for a resume. */
export async function releaseCordons(
  session: Session,
  reach: () => Promise<KubeCluster | null>,
): Promise<void> {
  const { state, services } = session;
  if (state.cordoned.length === 0) return;
  if (state.request === 'accepted' && state.controlPlane.state === 'running') {
    // Pods that landed on them now would die without an eviction.
    return session.warn(
      `${listOf(state.cordoned, 50)} stayed cordoned while their machines were being deleted. If that fails, a resume uncordons them.`,
    );
  }
  let left = state.controlPlane.state === 'done' ? [] : state.cordoned;
  let failure: unknown;
  for (let attempt = 1; left.length > 0 && attempt <= UNCORDON_ATTEMPTS; attempt++) {
    if (attempt > 1) await services.clock.sleep(attempt);
    const stuck: string[] = [];
    for (const name of left) {
      try {
        await (await reach())?.setCordon(name, false);
      } catch (error) {
        failure = error;
        stuck.push(name);
      }
    }
    left = stuck;
  }
  if (left.length === 0) return session.emit({ type: 'uncordoned' });
  session.emit({ type: 'cordoning', nodes: left });
  session.warn(
    `Could not uncordon ${listOf(left, 50)}. Resume this operation, or run kubectl uncordon. ${messageOf(failure)}`,
  );
}
