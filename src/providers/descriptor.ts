import type { Caller } from '../core/calls/caller';
import type { ClusterRef, ProviderId } from '../core/pools/cluster';
import type { Provider } from '../core/pools/provider';
import type { Settings } from '../core/settings';
import type { ProviderHost, Tenant } from './provider-host';
import type { ProviderSetting } from './settings';

/** What is known of a provider without loading it. Every command imports these, so they import no SDK and no zod. */
export interface Descriptor {
  /** Begins its references, and is saved in the journal and the user's preferences. */
  id: ProviderId;
  /** For its clusters, as in "AKS". */
  name: string;
  reference: ReferenceSyntax;
  scope: ScopeKind | { sharedWith: ProviderId };
  /** Set if a kubeconfig context can point at one of its clusters: the host names that only this cloud gives out. */
  apiDomain?: RegExp;
  settings: ProviderSetting[];
  /** Where its calls and their token can be redirected, as the sandbox does. */
  variables: { endpoint?: string; token: string };
  account?: AccountKind;
  /** For a cloud with credentials of its own: its name, and a sentence on the credential in use. */
  signIn?: { cloud: string; describe(host: ProviderHost): Promise<string> };
  load(host: ProviderHost): Promise<Provider>;
}

export interface ReferenceSyntax {
  /** What follows the id and its colon, as in `PROJECT/LOCATION/NAME`. */
  form: string;
  /** The same with likely values, for help texts. */
  example: string;
  /** The cloud's own name for a cluster, where a user may give that instead. */
  native?: { noun: string; read(text: string): ClusterRef | null };
  /** The references, with `*` for any part, that a read-only pattern in the cloud's own spelling stands for. Lower case. */
  globs?(pattern: string): string[];
  /** The cluster that a context is named after, where the cloud's tool names contexts so. */
  fromContext?(name: string): ClusterRef | null;
  /** The cluster that a row of the Kubernetes extension's Cloud Explorer stands for. */
  fromCloudExplorer?(resource: Record<string, unknown>): ClusterRef | null;
  /** Where the first part can be spelt in two ways: the shape of one, and a character that only the other has. */
  owner?: { id: RegExp; neverInId: RegExp };
}

/** What holds a provider's clusters. */
export interface ScopeKind {
  /** As in "subscription". */
  noun: string;
  /** As in "Azure subscription". */
  title: string;
  /** A codicon. */
  icon: string;
  /** The editor's command that chooses among them. Without one, all are shown. */
  command?: `choose${string}`;
  /** What to do when the user can see none. */
  whenNone?: string;
  /** Set where listing them needs a right that many lack, so that their ids can be typed. */
  typedId?: { pattern: RegExp; rule: string };
}

/** A sign-in through one of the editor's own accounts. */
export interface AccountKind {
  /** As in "Your Microsoft sign-in", and "Sign in to Azure". */
  name: string;
  cloud: string;
  /** The program that is asked when nobody is signed in this way, and how to sign in to it. */
  fallback: { program: string; login: string };
  /** The editor's authentication provider, a setting of its own that it needs, and what one sign-in is good for. */
  issuer(settings: Settings): { id: string; realm: string; needs?: { setting: string; value: string } };
  /** The OAuth scope to sign in for. */
  scope(host: ProviderHost): string;
  tenants(host: ProviderHost, calls: Caller, token: string): Promise<Tenant[]>;
}
