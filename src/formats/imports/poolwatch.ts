import { z } from 'zod';
import { wentWrong } from '../../core/timing/reading';
import type { OperationRecord } from '../../core/timing/record';
import { variantSchema } from '../../core/scenarios/schema';
import {
  checked,
  completed,
  maybeCount,
  maybeText,
  numeric,
  ourCloud,
  seconds,
  timestamp,
  type Reading,
} from './imported';
import type { Located } from './json-values';

const time = seconds.nullable().default(null);

const clock = z
  .object({
    state: z.enum(['running', 'done', 'failed', 'timed-out', 'cancelled', 'unavailable', 'not-applicable']),
    seconds: time,
    low: time,
    high: time,
    source: z.enum(['server', 'observed', 'recovered', 'imported']).nullable().catch(null),
    error: z.object({ code: z.string(), message: z.string() }).nullish(),
    expected: maybeCount,
    ready: maybeCount,
  })
  .refine(
    ({ state, seconds: value }) => state !== 'done' || value !== null,
    'A clock that is done needs its "seconds".',
  )
  .refine(
    ({ seconds: value, low, high }) =>
      value === null || ((low ?? value) <= value && value <= (high ?? value)),
    '"seconds" must lie between "low" and "high".',
  )
  .transform(({ error, ...reading }) => ({ ...reading, ...(error ? { error } : {}) }));

/** Only what the first version of a record promised is required. */
const record = z.object({
  version: numeric(
    z.literal(1, { error: 'It is from a newer Poolwatch. Update Poolwatch to read it.' }),
  ).optional(),
  id: z.string(),
  kind: z.enum(['create', 'scale', 'upgrade', 'delete', 'update']),
  cluster: z.string(),
  pool: maybeText,
  sandbox: z.boolean().default(false),
  origin: z.enum(['poolwatch', 'attached', 'noticed', 'imported']).catch('poolwatch'),
  cloud: maybeText,
  outcome: z.enum(['running', 'interrupted', 'succeeded', 'failed', 'cancelled']),
  startedAt: timestamp,
  acceptedSeconds: time,
  controlPlane: clock,
  nodes: clock,
  warnings: z.array(z.string()).catch([]),
  request: z
    .object({
      action: z.string(),
      ...variantSchema.pick({ zones: true, spot: true, osSku: true, diskGiB: true, maxPods: true, set: true })
        .shape,
    })
    .nullable()
    .catch(null),
  from: maybeCount,
  to: maybeCount,
  operationId: maybeText,
  correlationId: maybeText,
  region: maybeText,
  size: maybeText,
  kubernetesVersion: maybeText,
  nodeImage: maybeText,
  run: z
    .object({ id: z.string(), step: z.string(), repetition: numeric(z.int()), variant: maybeText })
    .nullish(),
  plannedSteps: z.array(z.int()).optional().catch(undefined),
});

const listing = z.object({ operations: z.array(record) });

function recordOf({
  version: _version,
  request,
  run,
  cloud,
  ...fields
}: z.output<typeof record>): OperationRecord {
  const { expected: _expected, ready: _ready, ...controlPlane } = fields.controlPlane;
  // The journal works an outcome out from the clocks, so a failure has to show on one.
  if (fields.outcome === 'failed' && !wentWrong(controlPlane) && !wentWrong(fields.nodes))
    controlPlane.state = 'failed';
  const whole = completed({ ...fields, controlPlane, cloud: ourCloud(cloud), ...(run ? { run } : {}) });
  if (request?.action === 'autoscale')
    return { ...whole, request: { action: 'autoscale', pool: whole.pool ?? '', bounds: null } };
  return whole.request.action === 'create' ? { ...whole, request: { ...request, ...whole.request } } : whole;
}

/** One record, or the `{"operations": [...]}` of a run or of the history. */
export function readPoolwatch(values: Located[]): Reading {
  const records = values.flatMap((located) =>
    Object.hasOwn(located.value as object, 'operations')
      ? checked(listing, located).operations
      : [checked(record, located)],
  );
  return { records: records.map(recordOf), ignored: [] };
}
