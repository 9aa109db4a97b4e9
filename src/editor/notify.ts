import * as vscode from 'vscode';
import { briefOf } from '../present/brief';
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

type Level = 'Information' | 'Warning' | 'Error';

const DETAILS = 'Details';

/** Shows a sentence or two, and the whole text behind a button. Resolves to the one of `buttons` that was chosen. */
export async function toast(level: Level, text: string, ...buttons: string[]): Promise<string | undefined> {
  const show = vscode.window[`show${level}Message`];
  const brief = briefOf(text);
  const whole = brief === text.trim().replace(/\s*\n\s*/g, ' ');
  const chosen = await show(withoutLinks(brief), ...buttons, ...(whole ? [] : [DETAILS]));
  if (chosen !== DETAILS) return chosen;
  return show('Poolwatch', { modal: true, detail: withoutLinks(text) }, ...buttons);
}

/** Does not wait for the user. */
export function notify(level: Level, text: string, offers: Offers = {}): void {
  void toast(level, text, ...Object.keys(offers)).then((label) => {
    const offer = label === undefined ? undefined : offers[label];
    return offer && execute(...offer);
  });
}
