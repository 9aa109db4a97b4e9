import { z } from 'zod';
import type { Pool } from '../../core/pools/pool';
import type { OperationStatus } from '../../core/pools/provider';
import { faultOf, withRemedy } from './errors';

export const operationSchema = z.object({
  name: z.string().nullish(),
  status: z.string(),
  startTime: z.string().nullish(),
  endTime: z.string().nullish(),
  error: z.unknown().optional(),
});

export type AzureOperation = z.infer<typeof operationSchema>;

const TERMINAL = new Map<string, OperationStatus['state']>([
  ['succeeded', 'succeeded'],
  ['failed', 'failed'],
  ['canceled', 'cancelled'],
  ['cancelled', 'cancelled'],
]);

/** A status is free text, and any but the terminal ones means that work goes on. */
function stateOf(word: string): OperationStatus['state'] {
  return TERMINAL.get(word.toLowerCase()) ?? 'running';
}

export function activityOf(provisioningState: string | null | undefined): Pool['activity'] {
  const state = stateOf(provisioningState ?? 'Succeeded');
  return state === 'running' ? 'changing' : state === 'succeeded' ? 'settled' : 'failed';
}

/** `Date.parse` stops at milliseconds, and Azure gives seven decimals. */
function instantOf(time: string | null | undefined) {
  const [, whole = '', fraction, zone = ''] = /^(.+T[\d:]+)(\.\d+)?(Z|[+-][\d:]+)?$/.exec(time ?? '') ?? [];
  return {
    whole: Date.parse(whole + (zone || 'Z')) / 1000,
    fraction: Number(fraction ?? 0),
    coarse: fraction === undefined,
  };
}

function durationOf({ startTime, endTime }: AzureOperation): Partial<OperationStatus> {
  const [start, end] = [instantOf(startTime), instantOf(endTime)];
  const serverSeconds = end.whole - start.whole + (end.fraction - start.fraction);
  // An unset time comes as the year 1.
  if (!(start.whole > 0 && serverSeconds >= 0)) return {};
  return start.coarse && end.coarse ? { serverSeconds, serverResolution: 1 } : { serverSeconds };
}

/** Goes by `status` alone: a running operation can carry an error or an end time, and a successful one an error. */
export function statusOf(operation: AzureOperation): OperationStatus {
  const state = stateOf(operation.status);
  if (state === 'running') return { state, progress: operation.status };
  if (state === 'succeeded') return { state, ...durationOf(operation) };
  const { code, message } = faultOf(operation.error, operation.status);
  const unexplained = state === 'cancelled' ? 'It was aborted, or another operation took its place.' : '';
  return { state, ...durationOf(operation), error: withRemedy({ code, message: message || unexplained }) };
}

export const resourceSchema = z.object({
  properties: z
    .object({
      provisioningState: z.string().nullish(),
      status: z.object({ provisioningError: z.unknown().optional() }).nullish().catch(null),
    })
    .nullish(),
});

/** What a resource's own state says of the last operation on it. */
export function statusOfResource({ properties }: z.infer<typeof resourceSchema>): OperationStatus {
  return statusOf({
    status: properties?.provisioningState ?? 'Succeeded',
    error: properties?.status?.provisioningError,
  });
}
