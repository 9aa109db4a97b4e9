import { isDeepStrictEqual } from 'node:util';
import type * as vscode from 'vscode';
import { z } from 'zod';
import type { ClusterRef, Scope } from '../core/pools/cluster';
import type { Settings } from '../core/settings';

const scopes = z.array(
  z.object({
    provider: z.enum(['aks', 'gke', 'vmss', 'kube']),
    id: z.string(),
    name: z.string(),
    tenant: z.string().optional(),
  }),
) satisfies z.ZodType<Scope[]>;

const byProvider = z.partialRecord(z.enum(['aks', 'gke', 'vmss', 'kube']), scopes).catch({});

const SHAPES = {
  /** What the user chose to see. A provider with no choice shows all that was `found`. */
  chosen: byProvider,
  found: byProvider,
  account: z.object({ id: z.string(), label: z.string() }).nullable().catch(null),
  tenants: z.array(z.object({ id: z.string(), name: z.string() })).catch([]),
  pins: z.array(z.string()).catch([]),
  /** A kubeconfig context by `linkKey`. */
  links: z.record(z.string(), z.string()).catch({}),
};

type Name = keyof typeof SHAPES;
type Value<N extends Name> = z.infer<(typeof SHAPES)[N]>;

const ECHO_MS = 5000;
const WRITE_ATTEMPTS = 3;

export function linkKey(ref: ClusterRef, sandbox: boolean): string {
  return `${sandbox ? 'sandbox ' : ''}${ref.toLowerCase()}`;
}

/** The user's choices, shared by all windows. They hold no secret. */
export class Preferences {
  /** The editor echoes each write of the whole state back, and a late echo undoes the writes that followed it. */
  private readonly written = new Map<string, { value: unknown; at: number }>();

  constructor(
    private readonly state: vscode.Memento,
    private readonly settings: () => Settings,
  ) {}

  get<N extends Name>(name: N): Value<N> {
    const key = this.keyOf(name);
    const { value } = this.recentWrites().get(key) ?? { value: this.state.get(key) };
    return SHAPES[name].parse(value) as Value<N>;
  }

  async set<N extends Name>(name: N, value: Value<N>): Promise<void> {
    this.written.set(this.keyOf(name), { value, at: performance.now() });
    for (let attempt = 0; attempt < WRITE_ATTEMPTS; attempt++) {
      const unsaved = [...this.recentWrites()].filter(
        ([key, write]) => !isDeepStrictEqual(this.state.get(key), write.value),
      );
      await Promise.all(unsaved.map(async ([key, write]) => this.state.update(key, write.value)));
    }
  }

  /** Older ones are let go, so that another window's changes show. */
  private recentWrites(): ReadonlyMap<string, { value: unknown }> {
    for (const [key, { at }] of this.written) if (performance.now() - at > ECHO_MS) this.written.delete(key);
    return this.written;
  }

  /** Another cloud or endpoint has other subscriptions and projects. */
  private keyOf(name: Name): string {
    const { azureCloud, azureEndpoint, gkeEndpoint } = this.settings();
    if (name === 'pins' || name === 'links') return name;
    if (name === 'account' || name === 'tenants') return `${name} ${azureCloud}`;
    const { POOLWATCH_AZURE_ENDPOINT, POOLWATCH_GKE_ENDPOINT } = process.env;
    return [
      name,
      azureCloud,
      POOLWATCH_AZURE_ENDPOINT || azureEndpoint,
      POOLWATCH_GKE_ENDPOINT || gkeEndpoint,
    ].join(' ');
  }
}
