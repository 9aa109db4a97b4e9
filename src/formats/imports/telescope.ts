import { z } from 'zod';
import { motionOf } from '../../core/analysis/groups';
import type { OperationKind } from '../../core/pools/change';
import { blankReading } from '../../core/timing/reading';
import type { ClockReading, OperationRecord } from '../../core/timing/record';
import { RESULT_LIMITS } from '../decoding';
import { provenanceSchema } from '../provenance';
import {
  checked,
  completed,
  maybeCount,
  maybeText,
  ourCloud,
  polled,
  seconds,
  timestamp,
  type Reading,
} from './imported';
import { jsonValues, type Located } from './json-values';

const CLOUD_POLL_SECONDS = 30;
const NODE_POLL_SECONDS = 10;
/** Telescope tries a busy cluster ten times, 30 s apart, with its clocks running. */
const RETRY_SECONDS = 300;
/** It pauses 30 s between the steps of a progressive scale; a later start is another scale. */
const NEXT_STEP_SECONDS = 120;

const KINDS = new Map<string, OperationKind>([
  ['create_node_pool', 'create'],
  ['create_agent_pool', 'create'],
  ['scale_up', 'scale'],
  ['scale_down', 'scale'],
  ['scale_node_pool', 'scale'],
  ['scale_agent_pool', 'scale'],
  ['clean_agent_pool', 'scale'],
  ['delete_node_pool', 'delete'],
  ['delete_agent_pool', 'delete'],
  ['upgrade_node_pool', 'upgrade'],
  ['update_cluster', 'update'],
]);
const DIRECTIONS: Record<string, string> = {
  scale_up: 'scale up',
  scale_down: 'scale down',
  clean_agent_pool: 'scale down',
};

function embedded(value: unknown): unknown {
  try {
    return typeof value === 'string' ? jsonValues(value, RESULT_LIMITS)[0]?.value : value;
  } catch {
    return value;
  }
}

const fields = z.preprocess(embedded, z.record(z.string(), z.unknown()));
const row = z.object({
  operation_info: fields,
  region: maybeText,
  run_id: maybeText,
  timestamp: z.unknown().optional(),
});

const info = z.object({
  cloud: maybeText,
  start_timestamp: timestamp,
  duration: seconds,
  success: z.boolean(),
  error_message: maybeText,
  metadata: z.looseObject({
    cluster_name: maybeText,
    node_pool_name: maybeText,
    vm_size: maybeText,
    node_count: maybeCount,
    current_count: maybeCount,
    target_count: maybeCount,
    ready_nodes: maybeCount,
    node_readiness_time: seconds.nullish(),
    command_execution_time: seconds.nullish(),
    retry_occurred: z.boolean().catch(false),
    nodepool_info: z
      .object({ vm_size: maybeText, orchestrator_version: maybeText, node_image_version: maybeText })
      .nullable()
      .catch(null),
    cluster_info: z.object({ location: maybeText }).nullable().catch(null),
  }),
});

function clocksOf(
  kind: OperationKind,
  { duration, success, error_message, metadata }: z.output<typeof info>,
) {
  const {
    command_execution_time: command,
    node_readiness_time: readiness,
    retry_occurred: retried,
  } = metadata;
  const retries = retried ? RETRY_SECONDS : 0;
  const warnings = retried
    ? ['Telescope retried with its clocks running, so the times may be minutes too long.']
    : [];
  const nodes =
    readiness == null ? blankReading('not-applicable') : polled(readiness, NODE_POLL_SECONDS + retries);
  let controlPlane: ClockReading;
  if (!success) {
    const error = { code: 'Failed', message: error_message ?? 'Telescope gave no cause.' };
    controlPlane = { ...polled(duration, duration), state: 'failed', error };
    warnings.push('Telescope does not say which side failed.');
  } else if (command != null) controlPlane = polled(command, CLOUD_POLL_SECONDS + retries);
  else if (readiness != null) controlPlane = blankReading('not-applicable');
  else if (kind === 'delete') controlPlane = polled(duration, CLOUD_POLL_SECONDS + retries);
  else {
    controlPlane = polled(duration, duration);
    warnings.push(
      'Telescope gave one duration for the cloud and the nodes together, so it is only an upper bound.',
    );
  }
  return { controlPlane, nodes, warnings };
}

interface Entry {
  record: OperationRecord;
  /** Null unless it is a scale that Telescope made. */
  step: string | null;
  run: string | null;
  duration: number;
  stepwise: boolean;
}

/** The steps of one progressive scale are a record each, collected in any order, and together one repetition. */
function chained(entries: Entry[]): OperationRecord[] {
  const last = new Map<string, Entry>();
  const started = ({ record }: Entry) => Date.parse(record.startedAt) / 1000;
  for (const entry of entries.toSorted((a, b) => started(a) - started(b))) {
    const { record, step } = entry;
    if (step === null) continue;
    const key = JSON.stringify([entry.run?.trim().toLowerCase(), record.cluster, record.pool]);
    const before = last.get(key);
    const follows =
      entry.stepwise &&
      before?.step === step &&
      before.record.to === record.from &&
      started(entry) - started(before) - before.duration < NEXT_STEP_SECONDS;
    record.run = follows
      ? before.record.run
      : { id: `telescope-${record.id}`, step, repetition: 1, variant: null };
    last.set(key, entry);
  }
  return entries.map(({ record }) => record);
}

/** Its file for one operation, or the lines that `collect` writes; with either spelling of names and fields. */
export function readTelescope(values: Located[]): Reading {
  const ignored: string[] = [];
  const entries = new Map<string, Entry>();
  for (const located of values) {
    const { operation_info: raw, region, run_id: run, timestamp: collected } = checked(row, located);
    const names = [raw.canonical_name, raw.name].filter((name) => typeof name === 'string');
    const kind = names.map((name) => KINDS.get(name)).find(Boolean);
    if (!kind) {
      ignored.push(names[0] ?? 'an operation with no name');
      continue;
    }
    const value = {
      ...raw,
      start_timestamp: raw.start_timestamp ?? collected,
      duration: raw.duration ?? raw.time,
      success: raw.success ?? raw.succeeded,
      metadata: embedded(raw.metadata ?? raw.data) ?? {},
    };
    const parsed = checked(info, { ...located, value });
    const { metadata, duration } = parsed;
    const { nodes, ...clocks } = clocksOf(kind, parsed);
    const to = kind === 'delete' ? 0 : (metadata.target_count ?? metadata.node_count);
    const record = completed(
      {
        kind,
        cluster: `telescope:${metadata.cluster_name ?? run ?? 'unknown'}`,
        pool: kind === 'update' ? null : (metadata.node_pool_name ?? 'unknown'),
        cloud: ourCloud(parsed.cloud),
        outcome: parsed.success ? 'succeeded' : 'failed',
        startedAt: parsed.start_timestamp,
        ...clocks,
        nodes: { ...nodes, expected: to, ready: metadata.ready_nodes },
        from: kind === 'create' ? 0 : metadata.current_count,
        to,
        region: region ?? metadata.cluster_info?.location ?? null,
        size: metadata.vm_size ?? metadata.nodepool_info?.vm_size ?? null,
        kubernetesVersion: metadata.nodepool_info?.orchestrator_version ?? null,
        nodeImage: metadata.nodepool_info?.node_image_version ?? null,
        ...provenanceSchema.parse(metadata),
      },
      duration,
    );
    const step =
      names.map((name) => DIRECTIONS[name]).find((name) => typeof name === 'string') ?? motionOf(record);
    const ownScale = kind === 'scale' && metadata.poolwatch_id === undefined;
    const stepwise = metadata.target_count !== null;
    // A row that was collected says more than the operation's own file: its region and its run.
    if (!entries.get(record.id)?.run)
      entries.set(record.id, { record, step: ownScale ? step : null, run, duration, stepwise });
  }
  return { records: chained([...entries.values()]), ignored };
}
