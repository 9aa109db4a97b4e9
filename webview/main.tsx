import '@vscode/codicons/dist/codicon.css';
import './styles/index.css';
import { render } from 'preact';
import type { PanelContent } from '../src/editor/panels/contract';
import { nodeTimelines } from '../src/present/timeline';
import { ComparePanel } from './compare/compare-panel';
import { FleetPanel } from './fleet/fleet-panel';
import { connect, keepScrollPosition, send } from './host';
import { Button } from './parts/controls';
import { Empty } from './parts/layout';
import { RunPanel } from './run/run-panel';
import { StartupPanel } from './startup/startup-panel';
import { ReceivedAt } from './ticker';
import { TimingPanel } from './timing/timing-panel';
import { TrendPanel } from './trend/trend-panel';

function Panel({ content }: { content: PanelContent }) {
  switch (content.view) {
    case 'timing':
      return <TimingPanel operation={content.operation} usual={content.usual} folder={content.folder} />;
    case 'run':
      return <RunPanel run={content.run} />;
    case 'compare':
      return <ComparePanel report={content.report} runNames={content.runNames} />;
    case 'trend':
      return <TrendPanel {...content} />;
    case 'fleet':
      return <FleetPanel content={content} />;
    case 'startup':
      return <StartupPanel content={content} />;
    case 'problem':
      return (
        <Empty icon="warning">
          <h1>This cannot be shown</h1>
          <p role="alert">{content.message}</p>
          <Button onClick={() => send({ type: 'retry' })}>Try Again</Button>
        </Empty>
      );
  }
}

const root = document.querySelector('main') ?? document.body;
let drawn = false;

/** With this many nodes, working out their rows and drawing them do not fit in one frame. */
const MANY_NODES = 100;

function prepare(content: PanelContent) {
  const record = content.view === 'timing' && content.operation.record;
  return record && record.nodeTimings.length >= MANY_NODES ? [() => nodeTimelines(record)] : [];
}

connect(prepare, (content, receivedAt) => {
  render(
    <ReceivedAt.Provider value={receivedAt}>
      <Panel content={content} />
    </ReceivedAt.Provider>,
    root,
  );
  if (content.view === 'startup' && !content.figures) return;
  if (content.view === 'fleet' && !content.ranking) return;
  if (!drawn) keepScrollPosition();
  drawn = true;
});
