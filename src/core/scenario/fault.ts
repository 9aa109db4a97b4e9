import { hasKind, PoolwatchError } from '../errors';
import type { Scenario } from './schema';

/** A refusal that one part of a scenario is to blame for. `path` has the keys that lead to it. */
export class ScenarioFault extends PoolwatchError {
  constructor(
    readonly path: PropertyKey[],
    error: PoolwatchError,
    message = error.message,
  ) {
    super(error.kind, message, error);
  }
}

/** One that was read from a file can tell a fault's message with its line. */
export type WrittenScenario = Scenario & { locate?: (fault: ScenarioFault) => string };

/** A failure to sign in or to reach the cloud is no part's fault. */
export function blaming(path: PropertyKey[], error: unknown): unknown {
  const blameless = !hasKind(error, 'invalid', 'not-found') || error instanceof ScenarioFault;
  return blameless ? error : new ScenarioFault(path, error);
}

/** Where a variant's cluster is written. */
export function clusterPath({ variants }: Scenario, variant: string | null): PropertyKey[] {
  const own = variant !== null && variants?.[variant]?.cluster !== undefined;
  return own ? ['variants', variant, 'cluster'] : ['cluster'];
}
