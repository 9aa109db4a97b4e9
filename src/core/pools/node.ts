/** The parts of a Kubernetes Node that Poolwatch reads. Times are the object's own, in ISO form. */
export interface ClusterNode {
  name: string;
  uid: string;
  providerId: string | null;
  labels: Record<string, string>;
  taints: { key: string; effect: string }[];
  cordoned: boolean;
  /** `Ready=True`, and nothing more. */
  ready: boolean;
  /** The Ready condition's reason and message while it is not True. */
  notReadyReason: string | null;
  networkUnavailable: boolean;
  kubeletVersion: string | null;
  /** Names of the allocatable resources above zero. */
  resources: string[];
  /** Of the DaemonSets that a subscriber asked about, those with a Ready pod here, as `NAMESPACE/NAME`. */
  readyDaemonSets: string[];
  createdAt: string | null;
  readyChangedAt: string | null;
}

export function sizeOfNode(node: ClusterNode): string | undefined {
  return node.labels['node.kubernetes.io/instance-type'] ?? node.labels['beta.kubernetes.io/instance-type'];
}
