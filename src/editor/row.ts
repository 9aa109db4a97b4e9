import * as vscode from 'vscode';
import { messageOf } from '../app/errors';
import { contextValueOf, qualified, type CommandName } from './names';
import { remedyFor } from './remedy';
import type { Target } from './target';

type RowItem = Omit<vscode.TreeItem, 'id'>;

/** A line of a tree. It is made anew for each redraw. */
export interface Row {
  /** Unique among its siblings, and the same from one refresh to the next. */
  key: string;
  item(): Promise<RowItem> | RowItem;
  target?: Target;
  children?(path: string): Promise<Row[]> | Row[];
  /** A click runs its command, after which the editor would leave it closed. */
  expandsOnClick?: boolean;
  /** Differs whenever the tooltip would, though the item may not. */
  stamp?: string;
  /** Made on hover, so it may cost a request. */
  tooltip?(): Promise<vscode.MarkdownString> | vscode.MarkdownString;
}

export function noteRow(text: string, icon = 'info'): Row {
  return {
    key: `note ${text}`,
    item: () => ({ label: text, tooltip: text, iconPath: new vscode.ThemeIcon(icon) }),
  };
}

/** A next step, which a click takes. */
export function actionRow(title: string, icon: string, command: CommandName, target?: Target): Row {
  return {
    key: `action ${command}`,
    item: () => ({
      label: title,
      iconPath: new vscode.ThemeIcon(icon, new vscode.ThemeColor('textLink.foreground')),
      command: { title, command: qualified(command), arguments: [target] },
    }),
  };
}

/** Stands in for what could not be loaded, so that it fails alone. Beneath it is what may help. */
export function problemRow(key: string, error: unknown, lead = '', target?: Target): Row {
  const text = `${lead}${messageOf(error)}`;
  const remedy = remedyFor(error);
  return {
    key: `problem ${key}`,
    target,
    item: () => ({
      label: text.replace(/\s+/g, ' '),
      tooltip: text,
      iconPath: new vscode.ThemeIcon('warning', new vscode.ThemeColor('list.warningForeground')),
      contextValue: contextValueOf(['problem']),
      collapsibleState: vscode.TreeItemCollapsibleState.Expanded,
    }),
    children: () => [
      ...(remedy === 'signIn' ? [actionRow('Sign in…', 'sign-in', remedy)] : []),
      ...(remedy === 'doctor'
        ? [actionRow('Show the fix', 'wrench', remedy, target ?? { signIns: true })]
        : []),
      actionRow('Try again', 'refresh', 'refresh'),
    ],
  };
}
