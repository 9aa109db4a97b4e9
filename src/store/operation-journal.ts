import { join } from 'node:path';
import { z, type ZodType } from 'zod';
import { version } from '../../package.json';
import type { OperationJournal } from '../core/journal';
import type { Intent, OperationEvent } from '../core/measure/events';
import { BASES } from '../core/measure/forecast';
import type { OperationRecord } from '../core/measure/record';
import { changeSchema } from './change-schema';
import { openLogStore } from './log-store';

// The shapes on disk. A released one may gain optional fields; any other change needs a new format version.

const text = z.string();
const texts = z.array(text);
const maybeText = text.nullable();
const number = z.number();
const maybeNumber = number.nullable();

export const instantSchema = z.object({ process: text, mono: number, wall: number, uptime: number });
const seen = { since: instantSchema, allowance: number, live: z.boolean() };
const problem = z.object({ code: text, message: text });
const environment = z.object({
  region: maybeText,
  size: maybeText,
  kubernetesVersion: maybeText,
  nodeImage: maybeText,
});
const operation = z.object({ handle: z.json(), operationId: maybeText, correlationId: maybeText });

const target = z.object({ version: maybeText, image: maybeText });

const intent: ZodType<Intent> = z.object({
  type: z.literal('intent'),
  at: instantSchema,
  id: text,
  origin: z.enum(['poolwatch', 'attached', 'noticed', 'imported']),
  madeBy: z.enum(['poolwatch', 'client', 'autoscaler', 'unknown']).optional(),
  lookedBack: z.literal(true).optional(),
  cluster: text,
  poolUid: text.optional(),
  witnesses: texts.optional(),
  cloud: text,
  sandbox: maybeText,
  change: changeSchema,
  from: maybeNumber,
  to: maybeNumber,
  onlySize: maybeText,
  target: target.nullable(),
  old: target.extend({ uids: texts }).optional(),
  environment,
  timeoutSeconds: number,
  readiness: z.object({
    startupTaints: texts,
    poolTaints: texts.optional(),
    resources: texts,
    daemonSets: texts,
  }),
  kube: z.object({ kubeconfig: text.optional(), context: text.optional() }),
  warnings: texts,
  run: z.object({ id: text, step: text, repetition: number, variant: maybeText }).optional(),
  parent: text.optional(),
  plannedSteps: z.array(number).optional(),
  rollout: z
    .object({
      order: z.enum(['surge-once', 'surge-each-batch', 'blue-green']),
      groups: z.array(number),
      batchNodes: number,
      extraNodes: number,
      batchSoakSeconds: number,
      soakSeconds: number,
    })
    .optional(),
  forecast: z
    .object({ seconds: number, low: number, high: number, n: number, basis: z.enum(BASES) })
    .optional(),
});

const everyGoal = { orphans: texts.optional(), permanentTaints: texts.optional() };
const goal = z.discriminatedUnion('type', [
  z.object({
    type: z.literal('ready'),
    expected: number,
    excused: texts.optional(),
    surplus: number.optional(),
    replacements: number.optional(),
    ...everyGoal,
  }),
  z.object({
    type: z.literal('at-most'),
    expected: number,
    poweredOnly: z.boolean(),
    leaving: texts,
    exact: z.boolean().optional(),
    uneven: z.boolean().optional(),
    ...everyGoal,
  }),
  z.object({ type: z.literal('upgraded'), expected: number, excused: texts.optional(), ...everyGoal }),
  z.object({ type: z.literal('none') }),
]);

const node = z.object({
  name: text,
  uid: text,
  ready: z.boolean(),
  waitingFor: maybeText,
  cordoned: z.boolean(),
  onTarget: z.boolean(),
  deallocated: z.boolean(),
  createdAt: maybeText,
  readyChangedAt: maybeText,
  leaving: z.boolean().optional(),
  quarantined: z.boolean().optional(),
  taints: texts.optional(),
  providerId: text.optional(),
});

const start = z
  .object({
    pending: number,
    requested: number,
    launched: number,
    booted: number,
    registered: number,
    serving: number,
  })
  .partial()
  .extend({ name: text });

const claim = z.object({
  name: text,
  pool: maybeText,
  node: maybeText,
  reached: z.partialRecord(z.enum(['created', 'launched', 'registered', 'initialized', 'ready']), maybeText),
  waitingFor: maybeText,
});

const diagnosis = z.object({
  node: text,
  events: texts,
  daemonSetPods: texts,
  podsToEvict: number,
  blockedBy: z.array(z.object({ pod: text, budget: text })),
});

const status = z.object({
  state: z.enum(['running', 'succeeded', 'failed', 'cancelled']),
  progress: text.optional(),
  // JSON writes a duration that could not be worked out as null.
  serverSeconds: number.optional().catch(undefined),
  serverResolution: number.optional(),
  seen: z.object({ at: instantSchema, ...seen }).optional(),
  error: problem.optional(),
  retryAfterSeconds: number.optional().catch(undefined),
});

const reading = z.object({
  state: z.enum(['running', 'done', 'failed', 'timed-out', 'cancelled', 'unavailable', 'not-applicable']),
  seconds: maybeNumber,
  low: maybeNumber,
  high: maybeNumber,
  source: z.enum(['server', 'observed', 'recovered', 'imported']).nullable(),
  error: problem.optional(),
});

const lookedBackNode = z.object({
  name: text,
  pending: maybeNumber,
  requested: maybeNumber,
  launched: maybeNumber,
  booted: maybeNumber,
  registered: maybeNumber,
  ready: maybeNumber,
  schedulable: maybeNumber,
  serving: maybeNumber,
  stage: z.enum(['registered', 'ready', 'schedulable']),
  waitingFor: text.optional(),
});

function eventOf<Type extends string, Shape extends z.ZodRawShape>(type: Type, shape: Shape) {
  return z.object({ type: z.literal(type), at: instantSchema, ...shape });
}

const event: ZodType<OperationEvent> = z.discriminatedUnion('type', [
  eventOf('baseline', { nodes: z.array(node) }),
  eventOf('nodes-unavailable', { error: problem }),
  eventOf('goal', { goal }),
  eventOf('cordoning', { nodes: texts }),
  eventOf('uncordoned', {}),
  eventOf('draining', { progress: maybeText }),
  eventOf('sending', { known: texts.nullable() }),
  eventOf('sent', {}),
  eventOf('deferred', { reason: z.enum(['busy', 'throttled']), error: problem }),
  eventOf('refused', { error: problem }),
  eventOf('accepted', { operation, retryAfterSeconds: number.optional().catch(undefined) }),
  eventOf('answer-lost', { error: problem }),
  eventOf('adopted', { operation }),
  eventOf('attached', {
    operation: operation.nullable(),
    age: z.object({ low: number, best: number, high: number }),
    late: z.boolean(),
    open: z.boolean().optional(),
  }),
  eventOf('polled', { sentAt: instantSchema, status }),
  eventOf('nodes', { changed: z.array(node), removed: texts, ...seen }),
  eventOf('claims', { changed: z.array(claim), ...seen }),
  eventOf('watching', { asOf: instantSchema }),
  eventOf('diagnosis', { nodes: z.array(diagnosis), unregistered: texts }),
  eventOf('environment', { environment, starts: z.array(start).optional() }),
  eventOf('warning', { message: text, until: z.enum(['uncordoned', 'restored']).optional() }),
  eventOf('timed-out', { clock: z.enum(['controlPlane', 'nodes']), error: problem }),
  eventOf('nodes-cancelled', {}),
  eventOf('superseded', { error: problem }),
  eventOf('step', { id: text }),
  eventOf('imported', {
    controlPlane: reading,
    nodes: reading.extend({ expected: maybeNumber, ready: maybeNumber }),
    acceptedSeconds: maybeNumber,
    importedFrom: text.optional(),
    nodeTimings: z.array(lookedBackNode).optional(),
    // Checked field by field when it was imported.
    record: z
      .custom<OperationRecord>((value) => z.object({ version: z.literal(1) }).safeParse(value).success)
      .optional(),
  }),
  eventOf('interrupted', { reason: z.enum(['stopped', 'suspended', 'lost']), message: text }),
  eventOf('resumed', {}),
  eventOf('ended', { cancelled: z.boolean().optional(), unrestored: z.boolean().optional() }),
]);

export const OPERATION_SCHEMAS = { header: intent, event };

export function openOperationJournal(home: string, warn: (line: string) => void): OperationJournal {
  return openLogStore({
    folder: join(home, 'operations'),
    cacheFolder: join(home, 'index', 'records', version),
    ...OPERATION_SCHEMAS,
    log: warn,
  });
}
