import type { ClusterRef } from '../core/pools/cluster';
import type { KubeClient } from '../kubernetes/client';
import type { KubeConnector } from '../kubernetes/connector';
import type { Host } from '../network/host';

export interface Tenant {
  id: string;
  name: string;
}

/** An account that the host has signed in, as the editor does. Methods throw kind `sign-in`. */
export interface HostAccount {
  /** The tenants that the user chose. Empty when nobody is signed in this way. */
  tenants(): Promise<Tenant[]>;
  /** The tenant of a scope that the user chose earlier. */
  tenantOf(scopeId: string): string | undefined;
  token(oauthScope: string, tenant: string | undefined): Promise<string>;
  /** The cloud wants these claims, in Base64. True if the user's next sign-in will ask for them. */
  challenged?(tenant: string | undefined, claims: string): boolean;
}

export interface ProviderHost extends Host {
  account?: HostAccount;
  /** The user's kubeconfig contexts. */
  connector(): Promise<KubeConnector>;
  /** Whether the text is, in full, the reference of a cloud's Kubernetes cluster. */
  isCloudCluster(text: string): boolean;
  /** The Kubernetes API of a cluster, by any full reference: the one that its node watch uses. */
  kubernetes(ref: ClusterRef): Promise<KubeClient>;
}

/** Makes one for each host, so that all who ask share its tokens. */
export function perHost<H extends Host, T>(make: (host: H) => T): (host: H) => T {
  const made = new WeakMap<H, T>();
  return (host) => {
    const one = made.get(host) ?? make(host);
    made.set(host, one);
    return one;
  };
}
