import type { ClusterNode } from '../../core/pools/node';
import type { NodeJudgement, UpgradeTarget } from '../../core/pools/provider';
import { isVersion } from '../../core/pools/versions';
import { sameName } from '../../core/text';

/** The cloud controller puts this on a node whose machine is stopped or deallocated. */
const SHUTDOWN_TAINT = 'node.cloudprovider.kubernetes.io/shutdown';

export function judgeNode(node: ClusterNode, target: UpgradeTarget | null): NodeJudgement {
  const onVersion = !target?.version || isVersion(node.kubeletVersion ?? '', target.version);
  const onImage =
    !target?.image || sameName(node.labels['kubernetes.azure.com/node-image-version'], target.image);
  return {
    onTarget: onVersion && onImage,
    deallocated: !node.ready && node.taints.some(({ key }) => key === SHUTDOWN_TAINT),
  };
}
