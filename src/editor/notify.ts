import * as vscode from 'vscode';
import { qualified, type CommandName, type ContextKey } from './names';
import { withoutLinks } from './outside-text';
import type { Target } from './target';

/** A notification's buttons: each label, and the command that it runs. */
export type Offers = Record<string, [CommandName, Target?]>;

export function execute(name: CommandName, target?: Target): Thenable<unknown> {
  return vscode.commands.executeCommand(qualified(name), target);
}

export function setContext(key: ContextKey, value: boolean): void {
  void vscode.commands.executeCommand('setContext', qualified(key), value);
}

/** Does not wait for the user. */
export function notify(level: 'Information' | 'Warning' | 'Error', text: string, offers: Offers = {}): void {
  void vscode.window[`show${level}Message`](withoutLinks(text), ...Object.keys(offers)).then((label) => {
    const offer = label === undefined ? undefined : offers[label];
    return offer && execute(...offer);
  });
}
