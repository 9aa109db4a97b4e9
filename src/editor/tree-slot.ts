import * as vscode from 'vscode';
import { messageOf, PoolwatchError } from '../core/errors';
import { MICROSOFT_SIGN_IN } from './boundary';
import { contextValueOf } from './names';
import type { Target } from './target';

/** A line of a tree. It is made anew whenever its parent's children are asked for. */
export interface Row {
  /** Unique among its siblings, and the same from one refresh to the next. */
  key: string;
  item(): Promise<vscode.TreeItem> | vscode.TreeItem;
  target?: Target;
  children?(path: string): Promise<Row[]> | Row[];
  /** Made on hover, so it may cost a request. */
  tooltip?(): Promise<vscode.MarkdownString> | vscode.MarkdownString;
}

const SEPARATOR = '\n';

export function noteRow(text: string, icon = 'info'): Row {
  return {
    key: `note ${text}`,
    item: () => ({ label: text, tooltip: text, iconPath: new vscode.ThemeIcon(icon) }),
  };
}

/** Stands in for what could not be loaded, so that it fails alone. */
export function problemRow(key: string, error: unknown, lead = '', target?: Target): Row {
  const text = `${lead}${messageOf(error)}`;
  const needsSignIn = error instanceof PoolwatchError && error.code === MICROSOFT_SIGN_IN;
  return {
    key: `problem ${key}`,
    target,
    item: () => ({
      label: text.replace(/\s+/g, ' '),
      tooltip: text,
      iconPath: new vscode.ThemeIcon('warning', new vscode.ThemeColor('list.warningForeground')),
      contextValue: contextValueOf(['problem', needsSignIn && 'sign-in']),
    }),
  };
}

/** A view that exists from activation and asks for its rows only when it is shown. It knows what is in sight. */
export class TreeSlot implements vscode.TreeDataProvider<Row>, vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<Row | undefined>();
  private readonly sightChanged = new vscode.EventEmitter<void>();
  private readonly paths = new WeakMap<Row, string>();
  private readonly branches = new Map<string, Row>();
  private readonly expanded = new Set<string>();

  readonly onDidChangeTreeData = this.changed.event;
  readonly onDidChangeSight = this.sightChanged.event;
  readonly view: vscode.TreeView<Row>;

  constructor(
    id: string,
    private readonly roots: () => Promise<Row[]>,
  ) {
    this.view = vscode.window.createTreeView(id, { treeDataProvider: this });
    this.view.onDidChangeVisibility(() => this.sightChanged.fire());
    this.view.onDidExpandElement(({ element }) => this.setExpanded(element, true));
    this.view.onDidCollapseElement(({ element }) => this.setExpanded(element, false));
  }

  async getTreeItem(row: Row): Promise<vscode.TreeItem> {
    const { Collapsed, None } = vscode.TreeItemCollapsibleState;
    return {
      collapsibleState: row.children ? Collapsed : None,
      ...(await row.item()),
      id: this.paths.get(row),
    };
  }

  async getChildren(parent?: Row): Promise<Row[]> {
    const path = (parent && this.paths.get(parent)) ?? '';
    // A row that starts out expanded raises no event, but only an expanded row is asked for its children.
    if (parent) this.setExpanded(parent, true);
    let rows: Row[];
    try {
      rows = parent ? ((await parent.children?.(path)) ?? []) : await this.roots();
    } catch (error) {
      rows = [problemRow('children', error, '', parent?.target)];
    }
    const distinct = [...new Map(rows.map((row) => [row.key, row])).values()];
    const kept = new Set<string>();
    for (const row of distinct) {
      const own = `${path}${SEPARATOR}${row.key.replaceAll(SEPARATOR, ' ')}`;
      this.paths.set(row, own);
      if (row.children) this.branches.set(own, row);
      kept.add(own);
    }
    this.forgetChildren(path, kept);
    return distinct;
  }

  async resolveTreeItem(item: vscode.TreeItem, row: Row): Promise<vscode.TreeItem> {
    return { ...item, tooltip: item.tooltip ?? (await row.tooltip?.()) };
  }

  /** Redraws the row at this path with all beneath it, or the whole tree. */
  redraw(path?: string): void {
    const row = path === undefined ? undefined : this.branches.get(path);
    if (row || path === undefined) this.changed.fire(row);
  }

  /** Whether the children of the row at this path can be seen. */
  isOpen(path: string): boolean {
    if (path === '') return this.view.visible;
    return this.expanded.has(path) && this.branches.has(path) && this.isOpen(parentOf(path));
  }

  dispose(): void {
    this.view.dispose();
    this.changed.dispose();
    this.sightChanged.dispose();
  }

  private setExpanded(row: Row, expanded: boolean): void {
    const path = this.paths.get(row);
    if (path === undefined || this.expanded.has(path) === expanded) return;
    this.expanded[expanded ? 'add' : 'delete'](path);
    this.sightChanged.fire();
  }

  private forgetChildren(parent: string, kept: Set<string>): void {
    const gone = [...this.branches.keys()].filter((path) => parentOf(path) === parent && !kept.has(path));
    for (const path of gone) {
      this.forgetChildren(path, new Set());
      this.branches.delete(path);
      this.expanded.delete(path);
    }
    if (gone.length > 0) this.sightChanged.fire();
  }
}

function parentOf(path: string): string {
  return path.slice(0, path.lastIndexOf(SEPARATOR));
}
