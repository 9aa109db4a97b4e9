import { join } from 'node:path';
import { z, type ZodType } from 'zod';
import type { RunEvent, RunHeader, RunStore } from '../core/scenarios/run-log';
import { Runs } from '../core/scenarios/runs';
import { changeSchema } from '../store/change-schema';
import { openLogStore } from '../store/log-store';
import { instantSchema as at } from '../store/operation-journal';
import type { Engine } from './engine';

// The shapes on disk. A released one may gain optional fields; any other change needs a new format version.

const text = z.string();
const number = z.number();

const task = z.object({
  label: text,
  change: changeSchema,
  step: number.optional(),
  pauseSeconds: number.optional(),
  budgetSeconds: number.optional(),
  timeoutSeconds: number.optional(),
});

const header: ZodType<RunHeader> = z.object({
  id: text,
  at,
  sandbox: text.nullable(),
  name: text,
  repeat: number,
  naming: z.enum(['long', 'short']),
  courses: z.array(
    z.object({
      variant: text.nullable(),
      cluster: text,
      pools: number,
      concurrency: number,
      steps: z.array(z.array(task)),
    }),
  ),
  options: z.object({
    timeoutSeconds: number.optional(),
    readyWhen: z.array(text).optional(),
    requireNodes: z.boolean().optional(),
    kube: z.object({ kubeconfig: text.optional(), context: text.optional() }).optional(),
  }),
  warnings: z.array(text),
  delivery: z
    .object({ folder: text, baseline: text.optional(), threshold: number.optional(), out: z.array(text) })
    .optional(),
});

const ofPool = { at, cluster: text, pool: text };

const event: ZodType<RunEvent> = z.discriminatedUnion('type', [
  z.object({ type: z.literal('attempting'), ...ofPool }),
  z.object({ type: z.literal('released'), ...ofPool }),
  z.object({ type: z.literal('left'), ...ofPool, reason: text }),
  z.object({ type: z.literal('operation'), at, id: text, job: text, slotSeconds: number }),
  z.object({ type: z.literal('warning'), at, message: text }),
  z.object({ type: z.literal('stopping'), at }),
  z.object({ type: z.literal('suspended'), at }),
  z.object({ type: z.literal('ended'), at, outcome: z.enum(['succeeded', 'failed', 'cancelled']) }),
]);

const made = new WeakMap<Engine, Runs>();

/** An engine's runs. The first call may give a store in place of the one on disk, for simulated time. */
export function runsOf(engine: Engine, store?: RunStore): Runs {
  const log = (line: string) => engine.warn(line);
  const runs =
    made.get(engine) ??
    new Runs(
      engine.operations,
      store ?? openLogStore({ folder: join(engine.home, 'runs'), header, event, log }),
    );
  made.set(engine, runs);
  return runs;
}
