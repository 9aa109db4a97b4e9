import { hasKind, invalid, PoolwatchError } from '../../core/errors';
import type { KubeChoice } from '../../core/measure/events';
import { noFacts, type ClusterFacts } from '../../core/observe/look-back/facts';
import type { Source } from '../../core/observe/look-back/result';
import type { ClusterRef } from '../../core/pools/cluster';
import { listFacts } from '../../kubernetes/look-back/live';
import type { ObjectSource } from '../../kubernetes/look-back/objects';
import { contextNameOf } from '../../providers/contexts/reference';
import type { Engine } from '../engine';
import { contextRef, isContext, outerRef } from '../providers';
import { readStored, type Stored } from './stored';
import { recordedFacts } from './stored-facts';

/** What is lost without each source, as the end of a sentence. */
const COSTS: Record<Source, { what: string; cost: string }> = {
  nodes: { what: 'Nodes', cost: 'only recorded starts and the waits of pods are shown' },
  leases: {
    what: 'The Leases in kube-node-lease',
    cost: "kubelets' clocks are measured from their Nodes alone",
  },
  claims: { what: 'NodeClaims', cost: 'their request, launch and initialization times are unknown' },
  events: { what: 'Events', cost: "the autoscaler's decisions and image pulls are unknown" },
  pods: { what: 'Pods', cost: 'what waited, what held a node and when it first served are unknown' },
  journal: { what: 'The journal', cost: 'recorded nodes are left out' },
  machines: {
    what: "The cloud's machines",
    cost: 'when they were requested, launched and booted is unknown',
  },
};

export async function currentContext({ services }: Engine, choice: KubeChoice = {}): Promise<ClusterRef> {
  const contexts = await (await services.connector()).contexts(choice.kubeconfig);
  const name = choice.context ?? contexts.find(({ current }) => current)?.name;
  if (name !== undefined) return contextRef(name);
  throw invalid('There is no current context. Name a cluster, or read a kubectl dump with --from FILE.');
}

/** A context is reached as it is, so that nothing but the right to list nodes is needed. */
async function reach({ services }: Engine, ref: ClusterRef, asked?: KubeChoice, signal?: AbortSignal) {
  const connector = await services.connector();
  const outer = outerRef(ref);
  const choice = services.kubeChoice(outer, asked);
  if (isContext(outer)) return connector.forContext({ ...choice, context: contextNameOf(outer) });
  const provider = await services.provider(outer);
  const calls = services.pacer.caller({ signal });
  const cluster = await provider.cluster(calls, outer);
  const client = await connector.forCluster(cluster, choice, () => provider.kubernetes(calls, cluster));
  if (client) return client;
  throw invalid(`No Kubernetes context is linked to ${ref}. Name one with --context.`);
}

export interface ClusterReading {
  kube?: KubeChoice;
  /** The journals, where they are being read already. By default, the user's own. */
  stored?: Promise<Stored>;
  /** The sources to read beside the nodes, where not all are wanted. */
  only?: readonly Source[];
  signal?: AbortSignal;
  /** Told once the nodes are read, and after each further source but the last. */
  onPartial?: (facts: ClusterFacts) => void;
}

/** Reads the nodes, and then all else side by side. A source that fails costs only its own part. */
export async function readCluster(
  engine: Engine,
  ref: ClusterRef,
  { kube, stored, only, signal, onPartial }: ClusterReading,
): Promise<ClusterFacts> {
  const { api } = await reach(engine, ref, kube, signal);
  const { sandbox } = engine.services;
  const facts = noFacts(ref, sandbox !== null);
  const list = async (source: ObjectSource) => {
    const { items, clock } = await listFacts(api, source, signal);
    Object.assign(facts, { [source]: items });
    facts.clock ??= clock;
  };
  const miss = (source: Source, error: unknown) => {
    if (!(error instanceof PoolwatchError) || signal?.aborted) throw error;
    const { what, cost } = COSTS[source];
    const reason =
      error.kind === 'forbidden'
        ? `${what} may not be listed with your rights, so ${cost}.`
        : `${what} could not be read, so ${cost}. ${error.message}`;
    facts.missing.push({ source, reason });
  };
  const journal = async () => {
    const all = await (stored ?? readStored(engine, { signal, sandboxes: [sandbox] }));
    const { recorded, missing, warnings } = await recordedFacts(
      engine,
      all,
      { cluster: ref, sandbox: facts.sandbox },
      facts,
    );
    facts.recorded = recorded;
    facts.missing.push(...missing);
    facts.warnings.push(...warnings);
  };

  try {
    await list('nodes');
  } catch (error) {
    if (only || !hasKind(error, 'forbidden')) throw error;
    // The built-in `view` role covers no nodes, but still shows how long pods waited.
    await list('pods').catch(() => Promise.reject(error));
    miss('nodes', error);
    await list('events').catch((cause: unknown) => miss('events', cause));
    await journal();
    return facts;
  }

  // A role is checked before the resource is looked for, so a refusal does not mean that there are NodeClaims.
  const claimed = facts.nodes.some(({ node }) => 'karpenter.sh/nodepool' in node.labels);
  const readers: Partial<Record<Source, () => Promise<void>>> = {
    leases: () => list('leases'),
    claims: () =>
      list('claims').catch((error: unknown) => {
        if (claimed || !hasKind(error, 'not-found', 'forbidden')) throw error;
      }),
    events: () => list('events'),
    pods: () => list('pods'),
    async machines() {
      const outer = outerRef(ref);
      if (isContext(outer)) return;
      const { pacer } = engine.services;
      const onMissing = (reason: string) => {
        const said = facts.missing.some(({ source }) => source === 'machines');
        if (!said) facts.missing.push({ source: 'machines', reason });
      };
      const provider = await engine.services.provider(outer);
      const calls = pacer.caller({ signal, bulk: true });
      facts.machines = (await provider.dateMachines?.(calls, outer, { onMissing })) ?? [];
    },
    journal,
  };

  const sources = [...(only ?? (Object.keys(readers) as Source[]))];
  facts.reading = sources;
  onPartial?.(facts);
  await Promise.all(
    sources.map(async (source) => {
      await readers[source]?.().catch((error: unknown) => miss(source, error));
      facts.reading = facts.reading.filter((other) => other !== source);
      if (facts.reading.length > 0) onPartial?.(facts);
    }),
  );
  facts.missing.sort((a, b) => a.source.localeCompare(b.source));
  return facts;
}
