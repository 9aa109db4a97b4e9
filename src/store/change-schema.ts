import { z, type ZodType } from 'zod';
import type { Change } from '../core/pools/change';

const pool = z.string();
const size = z.string();
const count = z.number();
const bounds = z.object({ min: count, max: count });
const strings = z.record(z.string(), z.string());

const createOptions = z
  .object({
    count,
    size,
    sizes: z.array(z.object({ size, count })),
    zones: z.array(z.string()),
    spot: z.boolean(),
    system: z.boolean(),
    osSku: z.string(),
    diskGiB: z.number(),
    maxPods: z.number(),
    version: z.string(),
    labels: strings,
    taints: z.array(z.string()),
    tags: strings,
    autoscale: bounds,
    like: z.string(),
    set: z.record(z.string(), z.unknown()),
  })
  .partial();

const upgradeOptions = z
  .object({
    to: z.string(),
    image: z.boolean(),
    maxSurge: z.string(),
    maxUnavailable: z.string(),
    strategy: z.enum(['surge', 'blue-green']),
  })
  .partial();

/** A change as the journal keeps it. */
export const changeSchema: ZodType<Change> = z.discriminatedUnion('action', [
  z.object({ action: z.literal('create'), pool, ...createOptions.shape }),
  z.object({ action: z.literal('scale'), pool, count, size: size.optional() }),
  z.object({
    action: z.literal('autoscale'),
    pool,
    bounds: bounds.nullable(),
    size: size.optional(),
    limits: z.boolean().optional(),
  }),
  z.object({ action: z.literal('add-size'), pool, size, count }),
  z.object({ action: z.literal('remove-size'), pool, size }),
  z.object({ action: z.literal('remove-machines'), pool, machines: z.array(z.string()) }),
  z.object({ action: z.literal('upgrade'), pool, ...upgradeOptions.shape }),
  z.object({ action: z.literal('delete'), pool }),
  z.object({ action: z.literal('update'), pool: pool.optional() }),
]);
