import type { ClusterNode } from '../../core/pools/node';
import type { NodeJudgement, UpgradeTarget } from '../../core/pools/provider';
import { isVersion } from '../../core/pools/versions';
import { sameName } from '../../core/text';

/** The cloud controller puts this on a node whose machine is stopped or deallocated. */
const SHUTDOWN_TAINT = 'node.cloudprovider.kubernetes.io/shutdown';

export const IMAGE_LABEL = 'kubernetes.azure.com/node-image-version';
/** The security patch channel adds its date to an image's name: `…-202410.27.0-2024.12.01`. */
const PATCH_DATE = /(?<=\d\.\d+\.\d+)-\d{4}\.\d\d\.\d\d$/;

const baseImage = (image: string | undefined) => image?.replace(PATCH_DATE, '');

export function judgeNode(node: ClusterNode, target: UpgradeTarget | null): NodeJudgement {
  const onVersion = !target?.version || isVersion(node.kubeletVersion ?? '', target.version);
  const image = node.labels[IMAGE_LABEL];
  const onImage =
    !target?.image || image === target.image || sameName(baseImage(image), baseImage(target.image));
  return {
    onTarget: onVersion && onImage,
    deallocated: !node.ready && node.taints.some(({ key }) => key === SHUTDOWN_TAINT),
    ...(sameName(node.labels['kubernetes.azure.com/upgrade-status'], 'Quarantined')
      ? { quarantined: true }
      : {}),
  };
}
