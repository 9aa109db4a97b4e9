export type ClaimPhase = 'created' | 'launched' | 'registered' | 'initialized' | 'ready';

/** A machine's request as Kubernetes tracks it: the phases that it has reached, each with its own timestamp. */
export interface ClaimFact {
  name: string;
  pool: string | null;
  node: string | null;
  reached: Partial<Record<ClaimPhase, string | null>>;
  waitingFor: string | null;
}
