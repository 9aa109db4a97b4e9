import * as vscode from 'vscode';
import { problemRow, type Row } from './row';

/** What the editor holds for a line. It lasts as long as its key does, while its row is replaced. */
export class TreeNode {
  /** As last handed to the editor. */
  drawn: string | undefined;
  children: TreeNode[] | undefined;
  expanded: boolean | undefined;
  /** The editor was told to ask for the children again, and has not yet. */
  stale = false;
  redraws = 0;

  constructor(
    public row: Row,
    readonly path: string,
    readonly parent?: TreeNode,
  ) {}
}

/** A view that exists from activation and asks for its rows only when it is shown. It knows what is in sight. */
export class TreeSlot implements vscode.TreeDataProvider<TreeNode>, vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<TreeNode | undefined>();
  private readonly sightChanged = new vscode.EventEmitter<void>();
  private readonly nodes = new Map<string, TreeNode>();
  private readonly root: TreeNode;

  readonly onDidChangeTreeData = this.changed.event;
  readonly onDidChangeSight = this.sightChanged.event;
  readonly view: vscode.TreeView<TreeNode>;

  constructor(id: string, roots: () => Promise<Row[]>) {
    this.root = new TreeNode({ key: '', item: () => ({}), children: roots }, '');
    this.nodes.set('', this.root);
    this.view = vscode.window.createTreeView(id, { treeDataProvider: this });
    this.view.onDidChangeVisibility(() => this.sightChanged.fire());
    this.view.onDidExpandElement(({ element }) => this.setExpanded(element, true));
    this.view.onDidCollapseElement(({ element }) => this.setExpanded(element, false));
    this.view.onDidChangeSelection(({ selection: [node] }) => {
      if (node?.row.expandsOnClick) void this.show(node, false);
    });
  }

  async getTreeItem(node: TreeNode): Promise<vscode.TreeItem> {
    const { item, drawn } = await draw(node);
    node.drawn = drawn;
    return item;
  }

  async getChildren(node = this.root): Promise<TreeNode[]> {
    // A row that starts out expanded raises no event, but only an expanded row is asked for its children.
    if (node.expanded === undefined) this.setExpanded(node, true);
    node.stale = false;
    const redraws = node.redraws;
    const children = this.adopt(node, await rowsOf(node));
    if (node.redraws !== redraws) this.redraw(node.path);
    return children;
  }

  getParent({ parent }: TreeNode): TreeNode | undefined {
    return parent === this.root ? undefined : parent;
  }

  /** Opens the rows that these keys lead through, as far as they exist. */
  async reveal(keys: string[], { select }: { select: boolean }): Promise<void> {
    let node = this.root;
    for (const [index, key] of keys.entries()) {
      const row = (await rowsOf(node)).find((each) => each.key === key);
      if (!row) return;
      node = this.nodes.get(pathOf(node, row)) ?? new TreeNode(row, pathOf(node, row), node);
      await this.show(node, select && index === keys.length - 1);
    }
  }

  async resolveTreeItem(item: vscode.TreeItem, { row }: TreeNode): Promise<vscode.TreeItem> {
    item.tooltip ??= await row.tooltip?.();
    return item;
  }

  /** Brings the row at this path and all beneath it up to date, or the whole tree. */
  redraw(path = ''): void {
    const node = this.nodes.get(path);
    if (node) this.reconcile(node).catch(() => this.fire(node));
  }

  /** Whether the children of the row at this path can be seen. */
  isOpen(path: string): boolean {
    const node = this.nodes.get(path);
    return node?.parent
      ? node.expanded === true && this.isOpen(node.parent.path)
      : node !== undefined && this.view.visible;
  }

  dispose(): void {
    this.view.dispose();
    this.changed.dispose();
    this.sightChanged.dispose();
  }

  /**
   * Tells the editor of only the rows that differ. While it refreshes a row it forgets that row's children, so a
   * command from one of their open menus would lose its argument.
   */
  private async reconcile(node: TreeNode): Promise<void> {
    const redraw = ++node.redraws;
    if (node.drawn !== undefined && (await draw(node)).drawn !== node.drawn) return this.fire(node);
    const shown = node.children;
    if (!shown || node.stale) return;
    if (!this.isOpen(node.path)) return this.fire(node);
    const rows = await rowsOf(node);
    if (redraw !== node.redraws) return;
    if (rows.length !== shown.length || rows.some(({ key }, index) => key !== shown[index]?.row.key))
      return this.fire(node);
    await Promise.all(this.adopt(node, rows).map((child) => this.reconcile(child)));
  }

  private async show(node: TreeNode, select: boolean): Promise<void> {
    // The editor refuses a row that has gone meanwhile, which leaves nothing to show.
    await this.view.reveal(node, { expand: true, select }).then(undefined, () => undefined);
  }

  private fire(node: TreeNode): void {
    node.stale = true;
    this.changed.fire(node === this.root ? undefined : node);
  }

  private adopt(parent: TreeNode, rows: Row[]): TreeNode[] {
    const before = parent.children ?? [];
    parent.children = rows.map((row) => {
      const path = pathOf(parent, row);
      const node = this.nodes.get(path) ?? new TreeNode(row, path, parent);
      node.row = row;
      this.nodes.set(path, node);
      return node;
    });
    const kept = new Set(parent.children);
    const gone = before.filter((node) => !kept.has(node));
    for (const node of gone) this.forget(node);
    if (gone.length > 0) this.sightChanged.fire();
    return parent.children;
  }

  private forget(node: TreeNode): void {
    this.nodes.delete(node.path);
    for (const child of node.children ?? []) this.forget(child);
  }

  private setExpanded(node: TreeNode, expanded: boolean): void {
    node.expanded = expanded;
    this.sightChanged.fire();
  }
}

const pathOf = (parent: TreeNode, { key }: Row) => `${parent.path}/${encodeURIComponent(key)}`;

async function draw({ row, path }: TreeNode): Promise<{ item: vscode.TreeItem; drawn: string }> {
  const { Collapsed, None } = vscode.TreeItemCollapsibleState;
  const item = new vscode.TreeItem('', row.children ? Collapsed : None);
  Object.assign(item, await row.item(), { id: path });
  return { item, drawn: JSON.stringify([item, row.stamp]) };
}

async function rowsOf({ row, path }: TreeNode): Promise<Row[]> {
  try {
    const rows = (await row.children?.(path)) ?? [];
    return [...new Map(rows.map((each) => [each.key, each])).values()];
  } catch (error) {
    return [problemRow('children', error, '', row.target)];
  }
}
