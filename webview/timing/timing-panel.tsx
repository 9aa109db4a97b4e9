import type { UsualTime } from '../../src/core/analysis/usual';
import type { OperationView } from '../../src/core/operation/view';
import { verdictOf } from '../../src/present/verdict';
import { liveAxis, type Axis } from '../../src/present/axis';
import { formatMoment } from '../format';
import { Button, CopyButton, IconButton, Link, opens, runs } from '../parts/controls';
import { OUTCOMES, Status } from '../parts/icon';
import { Header, Verdict } from '../parts/layout';
import { CLOCKS, shortName } from '../../src/present/format';
import { cloudAtWork } from '../../src/present/clocks';
import { progressText } from '../../src/present/statuses';
import { titleOf } from '../../src/present/title';
import { Clock } from './clock';
import { Details, summaryOf } from './details';
import { Earlier } from './earlier';
import { NodeSections, Phases } from './node-sections';
import { lastKnown } from '../../src/present/timeline';
import { Problems } from './problems';
import { Race } from './race';
import { Remaining } from './remaining';
import { Steps } from './steps';

interface TimingProps {
  operation: OperationView;
  usual: UsualTime | null;
  /** The recorder's folder that holds it, if the user's journal does not. */
  folder?: string;
}

function axisOf({ operation: { record, showing, elapsed }, usual }: TimingProps): Axis {
  const running = record.outcome === 'running';
  const expected = running ? CLOCKS.map((clock) => usual?.[clock]?.median ?? 0) : [];
  return liveAxis(
    Math.max(lastKnown(record), showing.controlPlane, showing.nodes, elapsed ?? 0, ...expected),
    running,
  );
}

function Actions({ operation, folder }: Pick<TimingProps, 'operation' | 'folder'>) {
  const { record, mine, resumable } = operation;
  const { cluster, pool, sandbox, outcome } = record;
  const running = outcome === 'running';
  const sent = record.phase === 'timing';
  return (
    <>
      {operation.cancels && (
        <Button
          onClick={runs('cancel')}
          title={
            operation.cancels === 'cloud' ? `Ask ${record.cloud} to stop the operation` : 'Send nothing more'
          }
        >
          Cancel…
        </Button>
      )}
      {running && mine && (sent || record.phase === 'pausing' || record.origin !== 'poolwatch') && (
        <Button
          onClick={runs('stopWatching')}
          title={`Only the timing stops.${cloudAtWork(record) ? ` The operation keeps running in ${record.cloud}.` : ''}`}
        >
          Stop Watching
        </Button>
      )}
      {resumable && (
        <Button appearance="primary" onClick={runs('resume')}>
          Resume Watching
        </Button>
      )}
      {pool !== null && (
        <IconButton
          icon="graph-line"
          label="Show the pool’s trend"
          onClick={opens({ view: 'trend', cluster, pool, sandbox, folder })}
        />
      )}
      <CopyButton what="summary" text={() => summaryOf(operation)} />
      {!running && folder === undefined && (
        <IconButton icon="export" label="Export…" onClick={runs('export')} />
      )}
    </>
  );
}

export function TimingPanel({ operation, usual, folder }: TimingProps) {
  const { record, elapsed } = operation;
  const axis = axisOf({ operation, usual });
  const facts = [
    <Status look={OUTCOMES[record.outcome]} />,
    shortName(record.cluster),
    record.region,
    record.size,
    formatMoment(record.startedAt),
    folder !== undefined && `Recorded in ${folder}`,
    record.run && <Link target={{ view: 'run', id: record.run.id }}>Part of a run</Link>,
    record.parent && (
      <Link target={{ view: 'timing', id: record.parent }}>A step of a progressive scale</Link>
    ),
  ];
  const progress = progressText(record);
  const timed = elapsed !== null || operation.showing.controlPlane > 0 || lastKnown(record) > 0;
  return (
    <>
      <Header title={titleOf(record)} sandbox={record.sandbox} facts={facts}>
        <Actions operation={operation} folder={folder} />
      </Header>
      <div class="clocks">
        {CLOCKS.map((clock) => (
          <Clock key={clock} operation={operation} clock={clock} usualSeconds={usual?.[clock]?.median} />
        ))}
      </div>
      <Verdict sentence={verdictOf(record)} />
      <Remaining operation={operation} />
      {progress && <p class="lead">{progress}</p>}
      <Problems record={record} />
      {timed && <Race operation={operation} usual={usual} axis={axis} />}
      {record.plannedSteps ? (
        <Steps operation={operation} />
      ) : (
        <NodeSections record={record} elapsed={elapsed} axis={axis} />
      )}
      <Phases record={record} />
      {usual && <Earlier record={record} usual={usual} />}
      <Details record={record} />
    </>
  );
}
