import * as vscode from 'vscode';
import { plural, shortName } from '../../present/format';
import type { Recordings } from '../../app/recordings';
import type { RunStatus } from '../../core/scenario/run-view';
import { qualified, VIEWS } from '../names';
import { withoutIcons } from '../outside-text';
import { dotted, tooltipOf } from '../tooltip';
import { titleOf } from '../../present/title';
import type { Activity, Current } from '../../app/live/activity';
import { remainingText } from '../../present/remaining';
import { isLive } from '../../present/run';
import { progressOf } from './wording';

function stopwatch({ elapsed, at, record }: Current): string | null {
  if (elapsed === null) return null;
  const seconds = Math.floor(elapsed + (performance.now() - at) / 1000);
  const atLeast = record.zero === 'unknown' ? 'at least ' : '';
  return `${atLeast}${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, '0')}`;
}

function timeLeft({ outlook, at }: Current): string | null {
  return outlook ? remainingText(outlook, (performance.now() - at) / 1000) : null;
}

/** A cluster's upgrade shows the pool that it is at. */
function runDetail(status: RunStatus, pool: Current | undefined): string {
  if (!pool) return status;
  return dotted(status === 'stopping' && status, pool.record.pool, stopwatch(pool), timeLeft(pool));
}

/** Shows what is running or being recorded, and is hidden otherwise. */
export class StatusBar implements vscode.Disposable {
  private readonly item = vscode.window.createStatusBarItem(
    'poolwatch.running',
    vscode.StatusBarAlignment.Left,
  );
  private ticker: NodeJS.Timeout | undefined;

  constructor(private readonly app: { activity: Activity; recordings: Recordings }) {
    this.item.name = 'Poolwatch';
    app.activity.onDidChange(() => this.draw());
    app.recordings.onDidChange(() => this.draw());
    this.draw();
  }

  dispose(): void {
    clearTimeout(this.ticker);
    this.item.dispose();
  }

  private draw(): void {
    const { item } = this;
    clearTimeout(this.ticker);
    const operations = [...this.app.activity.running.values()];
    const { upgrading } = this.app.activity;
    const mark = (sandbox: boolean) => (sandbox ? ' (sandbox)' : '');
    const busy = [
      ...operations.map((view) => ({
        title: `${titleOf(view.record)}${mark(view.record.sandbox)}`,
        detail: dotted(stopwatch(view), progressOf(view.record), timeLeft(view)),
        target: { id: view.record.id },
      })),
      ...this.app.activity.runs.filter(isLive).map(({ id, name, sandbox, status }) => ({
        title: `${name}${mark(sandbox)}`,
        detail: runDetail(status, upgrading.get(id)),
        target: { id, run: true },
      })),
    ];
    const recorded = this.app.recordings
      .all()
      .map(
        ({ cluster, sandbox, waiting }) =>
          `${shortName(cluster)}${mark(sandbox)}${waiting ? ' (trying to start)' : ''}`,
      );
    if (busy.length + recorded.length === 0) return item.hide();

    const only = busy.length === 1 ? busy[0] : undefined;
    const waiting = this.app.recordings.all().filter((one) => one.waiting).length;
    const recording =
      waiting > 0
        ? `Waiting to record ${plural(waiting, 'cluster')}`
        : `Recording ${plural(recorded.length, 'cluster')}`;
    const title = only?.title ?? (busy.length > 0 ? `${busy.length} running` : recording);
    item.text = `$(${busy.length > 0 ? 'watch' : 'record'}) ${withoutIcons(dotted(title, only?.detail))}`;
    item.accessibilityInformation = { label: `Poolwatch: ${title}` };
    item.tooltip = tooltipOf(
      'Poolwatch',
      { heading: 'Running', lines: busy.map((each) => each.title) },
      { heading: 'Recording', lines: recorded },
    );
    item.command = only
      ? { title: 'Show', command: qualified('showOperation'), arguments: [only.target] }
      : `${VIEWS.operations}.focus`;
    item.show();
    if (only && operations.length + upgrading.size > 0) this.ticker = setTimeout(() => this.draw(), 1000);
  }
}
