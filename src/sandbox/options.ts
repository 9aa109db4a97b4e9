import type { Bucket } from './http/buckets';
import type { Fault } from './http/faults';
import type { ClusterSeed } from './modules';
import type { Delays, Span } from './world/delays';

export interface SandboxClock {
  /** Seconds since the epoch. */
  now(): number;
  sleep(seconds: number, signal?: AbortSignal): Promise<void>;
}

export interface SandboxOptions {
  seed?: number;
  /** How many times faster than life its delays pass. Latency, faults and buckets are not scaled. */
  speed?: number;
  clock?: SandboxClock;
  token?: string;
  /** Replaces all the default clusters. */
  clusters?: ClusterSeed[];
  /** Outranks a cloud's own delays, but not a cluster's or a pool's. */
  delays?: Partial<Delays>;
  /** A request's round trip, in seconds. */
  latency?: Span;
  /** How far ahead the clouds' clocks are, and the kubelets'. */
  cloudSkewSeconds?: number;
  kubeletSkewSeconds?: number;
  /** The `Retry-After` of Azure's accepted requests and running polls. None by default. */
  retryAfterSeconds?: number;
  /** False turns throttling off; else it overrides the documented buckets by name. */
  buckets?: false | Record<string, Bucket>;
  faults?: Fault[];
  /** Items on a page of a cloud's list, where a test wants fewer than the cloud gives. */
  pageSize?: number;
  /** How many of the latest requests, writes and operations are remembered. */
  keep?: number;
}

/** Where the sandbox is reached, which the URLs and credentials that it hands out must name. */
export interface Site {
  url: string;
  caPem: string;
  /** Another origin that leads to the same sandbox, which logs whatever is sent there. */
  foreignUrl: string;
}
