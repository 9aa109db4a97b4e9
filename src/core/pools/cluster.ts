/** The id of a provider in the registry. */
export type ProviderId = string;

/** A full reference, which is a provider's id, a colon, and that provider's name for the cluster. */
export type ClusterRef = string;

/** What holds clusters: a subscription, a project or a kubeconfig. */
export interface Scope {
  provider: ProviderId;
  id: string;
  name: string;
  /** The sign-in that it belongs to, where there can be several. */
  tenant?: string;
}

export interface Cluster {
  ref: ClusterRef;
  name: string;
  region: string | null;
  /** The control plane's Kubernetes version. */
  version: string | null;
  /** The cloud's own word. */
  state: string | null;
  /** Why none of its pools can be changed, as a sentence. */
  readOnly: string | null;
  /** Whether `update` applies to it. */
  updatable: boolean;
  /** Host names of its Kubernetes API, by which it is matched to a kubeconfig. */
  apiHosts: string[];
  /** Further pools that another provider manages beneath it, such as Karpenter's under node auto provisioning. */
  nested: ClusterRef | null;
  /** For a listed context: whether it is the kubeconfig's current one. */
  current?: boolean;
}

/** The last part of a reference, for titles. */
export function shortName(ref: ClusterRef): string {
  return ref.slice(Math.max(ref.lastIndexOf('/'), ref.indexOf(':')) + 1);
}
