import type { RunView } from '../../src/core/scenario/run-view';
import { formatMoment } from '../format';
import { Button, CopyButton, IconButton, runs } from '../parts/controls';
import { OUTCOMES, Status } from '../parts/icon';
import { Header, Notice, Verdict, Warnings } from '../parts/layout';
import { formatDuration, groupBy, listOf, plural, shortName } from '../../src/present/format';
import { isLive, overBudgetSentences, runSentence } from '../../src/present/run';
import { Group } from './group';
import { Timeline } from './timeline';

const MOST_REASONS = 4;

function Actions({ run, running }: { run: RunView; running: boolean }) {
  return (
    <>
      {run.status === 'running' && run.mine && (
        <Button
          onClick={runs('cancel')}
          title={
            run.keepsPools
              ? 'Finish the pool that is being upgraded, and begin no other'
              : 'Send nothing new, then delete the run’s pools'
          }
        >
          Stop Run…
        </Button>
      )}
      {run.resumable && (
        <Button appearance="primary" onClick={runs('resume')}>
          Resume…
        </Button>
      )}
      {run.leftovers.length > 0 && <Button onClick={runs('cleanup')}>Clean Up…</Button>}
      {!running && <IconButton icon="git-compare" label="Compare…" onClick={runs('compare')} />}
      <CopyButton what="the run’s ID" text={() => run.id} />
      {!running && <IconButton icon="export" label="Export…" onClick={runs('export')} />}
    </>
  );
}

function Progress({ progress: { planned, succeeded, failed, running } }: Pick<RunView, 'progress'>) {
  const shares = { succeeded, failed, running, planned: planned - succeeded - failed - running };
  return (
    <div class="progress" aria-hidden="true">
      {Object.entries(shares).map(
        ([kind, count]) => count > 0 && <span class={kind} style={{ flexGrow: count }} />,
      )}
    </div>
  );
}

function Problems({ run }: { run: RunView }) {
  const failed = run.rows.filter(({ outcome }) => outcome === 'failed');
  const reasons = [...groupBy(failed, ({ error }) => error ?? '')];
  const leftovers = [...groupBy(run.leftovers, ({ reason }) => reason)];
  const poolsOf = (items: { pool: string | null }[]) =>
    listOf([...new Set(items.map(({ pool }) => pool ?? 'the cluster'))], 5);
  const rest = (count: number) =>
    count > MOST_REASONS && <p>And {plural(count - MOST_REASONS, 'other reason')}.</p>;
  return (
    <div class="notices">
      {leftovers.length > 0 && (
        <Notice
          tone="bad"
          title={`${plural(run.leftovers.length, 'pool is', 'pools are')} left over, and may still be billed`}
        >
          {leftovers.map(([reason, pools]) => (
            <p>
              {listOf(
                pools.map(({ pool }) => pool),
                Infinity,
              )}
              : {reason}
            </p>
          ))}
        </Notice>
      )}
      {failed.length > 0 && (
        <Notice tone="bad" title={`${plural(failed.length, 'operation')} failed`}>
          {reasons.slice(0, MOST_REASONS).map(([reason, rows]) => (
            <p>
              {poolsOf(rows)}
              {reason && `: ${reason}`}
            </p>
          ))}
          {rest(reasons.length)}
        </Notice>
      )}
      {overBudgetSentences(run).map((sentence) => (
        <Notice tone="doubt" title="Over budget">
          {sentence}
        </Notice>
      ))}
      <Warnings warnings={run.warnings} />
    </div>
  );
}

export function RunPanel({ run }: { run: RunView }) {
  const running = isLive(run);
  const facts = [
    <Status look={OUTCOMES[run.status]} />,
    listOf(run.clusters.map(shortName), 3),
    formatMoment(run.startedAt),
    formatDuration(run.elapsed),
  ];
  return (
    <>
      <Header title={run.name} sandbox={run.sandbox} facts={facts}>
        <Actions run={run} running={running} />
      </Header>
      <Verdict sentence={runSentence(run)} announced={false} />
      {/* The sentence changes with every operation, which is too often to be read out. */}
      <p class="unseen" role="status">
        {run.status === 'running' ? 'The run is under way.' : runSentence(run)}
      </p>
      <Progress progress={run.progress} />
      <Problems run={run} />
      {run.rows.length > 0 && <Timeline run={run} running={running} />}
      {run.summaries.map((summary) => (
        <Group key={summary.group} summary={summary} />
      ))}
    </>
  );
}
