import { hasKind } from '../../core/errors';
import { failedCheck } from '../../core/pools/access-check';
import type { Check } from '../../core/pools/provider';
import { listOf, plural } from '../../core/text';
import { isAllowed } from '../../kubernetes/rights';
import { NOT_INSTALLED, type KarpenterApi } from './karpenter-api';

const RIGHTS = [
  { name: 'Read NodePools', verbs: ['get', 'list', 'watch'], resource: 'nodepools', lack: 'failed' },
  { name: 'Read NodeClaims', verbs: ['list', 'watch'], resource: 'nodeclaims', lack: 'warning' },
  { name: 'Scale NodePools', verbs: ['patch'], resource: 'nodepools', lack: 'warning' },
] as const;

async function installation(karpenter: KarpenterApi): Promise<Check> {
  const name = 'Karpenter';
  try {
    const pools = await karpenter.pools();
    if (pools) return { name, status: 'ok', detail: `The cluster has ${plural(pools.length, 'NodePool')}.` };
    return { name, status: 'failed', detail: 'Its resources are absent.', fix: NOT_INSTALLED };
  } catch (error) {
    return failedCheck(hasKind(error, 'sign-in') ? 'Sign-in' : name, error);
  }
}

export async function examine(karpenter: KarpenterApi): Promise<Check[]> {
  const rights = RIGHTS.map(async ({ name, verbs, resource, lack }): Promise<Check> => {
    const right = `${listOf(verbs)} on ${resource}.karpenter.sh`;
    const granted = await isAllowed(karpenter.client.api, {
      verbs: [...verbs],
      resource,
      group: 'karpenter.sh',
    });
    if (granted) return { name, status: 'ok', detail: `You have ${right}.` };
    return {
      name,
      status: lack,
      detail: `You lack ${right}.`,
      fix: `Ask for a ClusterRole that grants ${right}.`,
    };
  });
  // If the cluster cannot be reached or the sign-in is rejected, the first check already says so.
  const [installed, answers] = await Promise.all([installation(karpenter), Promise.allSettled(rights)]);
  return [installed, ...answers.flatMap((answer) => (answer.status === 'fulfilled' ? answer.value : []))];
}
