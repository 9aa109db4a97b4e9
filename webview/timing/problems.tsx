import type { OperationRecord } from '../../src/core/measure/record';
import { Notice, Warnings } from '../parts/layout';
import { CLOCK_LABELS } from '../../src/present/clocks';
import { CLOCKS, listOf } from '../../src/present/format';
import { checksOf } from '../../src/present/delays';
import { gravityOf } from '../../src/present/verdict';

const MOST_BLOCKERS = 3;

/** Each disruption budget that holds up a drain, with the pods that it keeps. */
function blockersOf(record: OperationRecord): [budget: string, pods: string[]][] {
  const budgets = new Map<string, string[]>();
  for (const { name, diagnosis } of (record.steps?.at(-1) ?? record).nodeTimings) {
    for (const { budget, pod } of diagnosis?.blockedBy ?? []) {
      budgets.set(budget, [...(budgets.get(budget) ?? []), `${pod} on ${name}`]);
    }
  }
  return [...budgets].slice(0, MOST_BLOCKERS);
}

export function Problems({ record }: { record: OperationRecord }) {
  const checks = checksOf(record);
  const [blocks, allows] = record.outcome === 'running' ? ['blocks', 'allows'] : ['blocked', 'allowed'];
  return (
    <div class="notices" aria-live="polite">
      {CLOCKS.map((clock) => {
        const { error } = record[clock];
        const gravity = gravityOf(record[clock]);
        if (!error) return null;
        return gravity === 'remark' ? (
          <p key={clock} class="muted">
            {error.message}
          </p>
        ) : (
          <Notice
            key={clock}
            tone={gravity === 'doubt' ? 'doubt' : 'bad'}
            title={CLOCK_LABELS[clock]}
            code={error.code}
          >
            {error.message}
          </Notice>
        );
      })}
      {blockersOf(record).map(([budget, pods]) => (
        <Notice key={budget} tone="doubt" title={`A disruption budget ${blocks} the drain`} code={budget}>
          It {allows} no eviction of {listOf(pods, 3)}.
        </Notice>
      ))}
      {checks.length > 0 && (
        <Notice tone="doubt" title="What to check">
          <ul class="checks">
            {checks.map((check) => (
              <li key={check}>{check}</li>
            ))}
          </ul>
        </Notice>
      )}
      <Warnings warnings={record.warnings} />
    </div>
  );
}
