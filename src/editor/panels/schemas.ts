import * as z from 'zod';
import type { FromPage } from './contract';

const name = z.string().min(1).max(1000);
const path = z.string().min(1).max(4096);

const linkTarget = z.discriminatedUnion('view', [
  z.object({ view: z.literal('timing'), id: name }),
  z.object({ view: z.literal('run'), id: name }),
  z.object({ view: z.literal('trend'), cluster: name, pool: name, sandbox: z.boolean() }),
]);

const compareTarget = z.object({
  view: z.literal('compare'),
  baseline: path,
  candidate: path,
  threshold: z.number().nonnegative().optional(),
});

export const savedState = z.object({ target: z.union([linkTarget, compareTarget]) });

export const fromPage: z.ZodType<FromPage> = z.discriminatedUnion('type', [
  z.object({ type: z.literal('ready') }),
  z.object({ type: z.literal('drawn') }),
  z.object({ type: z.literal('retry') }),
  z.object({
    type: z.literal('command'),
    command: z.enum(['cancel', 'stopWatching', 'resume', 'export', 'cleanup', 'compare']),
  }),
  z.object({ type: z.literal('copy'), text: z.string().max(100_000) }),
  z.object({ type: z.literal('open'), target: linkTarget }),
]);
