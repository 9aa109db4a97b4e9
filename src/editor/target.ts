import { z } from 'zod';
import { invalid } from '../app/errors';

const targetSchema = z
  .object({
    cluster: z.string(),
    sandbox: z.boolean(),
    pool: z.string(),
    size: z.string(),
    machine: z.string(),
    /** An operation's, or with `run` a run's. */
    id: z.string(),
    run: z.boolean(),
    /** A scenario's URI. */
    file: z.string(),
    /** For Doctor: every sign-in, and no one cluster. */
    signIns: z.boolean(),
  })
  .partial();

/** What a command acts on. It asks for whatever is missing. */
export type Target = z.infer<typeof targetSchema>;

/** Reads a command's argument: nothing or a target. */
export function parseTarget(argument: unknown): Target {
  if (typeof argument !== 'object' || argument === null) return {};
  const parsed = targetSchema.safeParse(argument);
  if (parsed.success) return parsed.data;
  throw invalid(`The command's argument cannot be read. ${z.prettifyError(parsed.error)}`);
}
