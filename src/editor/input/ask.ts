import * as vscode from 'vscode';
import { choiceLines } from '../../present/forecast';
import type { Question as Confirmation } from '../../present/questions';
import { invalid, messageOf } from '../../app/errors';
import { withoutIcons, withoutLinks } from '../outside-text';

/** Every question throws a CancellationError when it is dismissed, which ends its command quietly. */

export interface Choice<T> {
  label: string;
  description?: string | null | undefined;
  detail?: string | null | undefined;
  icon?: string;
  picked?: boolean;
  /** Why it cannot be chosen, shown in place of its detail. */
  problem?: string | undefined;
  value: T;
}

/** What a question rejects with when its Back button is pressed. */
export class Back extends Error {}

export interface Question {
  title: string;
  prompt: string;
  /** This question's number and how many there are. */
  step?: [number, number];
  /** Shows the Back button. */
  back?: boolean;
  /** Holds what was typed or chosen, for when the question is asked again. */
  memory?: { text?: string };
}

export interface PickOptions<T> extends Question {
  /** The error when there is nothing to choose from or, where one can be typed, the prompt. */
  whenEmpty?: string;
  /** Offers what is typed as a choice of its own. */
  typed?: (text: string) => Choice<T> | undefined;
}

type Item<T> = vscode.QuickPickItem & { value: T; refused: boolean };

function itemOf<T>({ label, description, picked, problem, value, ...rest }: Choice<T>): Item<T> {
  const { detail, icon } = problem === undefined ? rest : { detail: problem, icon: 'error' };
  return {
    label: withoutIcons(label),
    description: withoutIcons(description ?? ''),
    detail: detail ? withoutIcons(detail) : undefined,
    iconPath: icon === undefined ? undefined : new vscode.ThemeIcon(icon),
    picked,
    value,
    refused: problem !== undefined,
  };
}

const keyOf = ({ label, description }: vscode.QuickPickItem) => `${label} ${description ?? ''}`;

/** The message of what `check` throws. */
export function problemWith(check: () => unknown): string | undefined {
  try {
    check();
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}

async function answerOf<T>(
  input: vscode.InputBox | vscode.QuickPick<vscode.QuickPickItem>,
  { title, step, back }: Question,
  listen: (resolve: (value: T) => void, reject: (error: unknown) => void) => void,
): Promise<T> {
  Object.assign(input, { title, step: step?.[0], totalSteps: step?.[1], ignoreFocusOut: true });
  try {
    return await new Promise<T>((resolve, reject) => {
      input.onDidHide(() => reject(new vscode.CancellationError()));
      if (back) {
        input.buttons = [vscode.QuickInputButtons.Back];
        input.onDidTriggerButton(() => reject(new Back()));
      }
      listen(resolve, reject);
      input.show();
    });
  } finally {
    input.dispose();
  }
}

function choose<T>(
  choices: Choice<T>[] | Promise<Choice<T>[]>,
  options: PickOptions<T> & { check?: (values: T[]) => unknown },
  many: boolean,
): Promise<T[]> {
  const { memory = {} } = options;
  const picker = vscode.window.createQuickPick<Item<T>>();
  Object.assign(picker, {
    placeholder: options.prompt,
    canSelectMany: many,
    matchOnDescription: true,
    busy: true,
  });
  let listed: Item<T>[] = [];
  const draw = () => {
    const text = picker.value.trim();
    const extra =
      text === '' || listed.some(({ label }) => label === text) ? undefined : options.typed?.(text);
    picker.items = extra ? [...listed, { ...itemOf(extra), alwaysShow: true }] : listed;
  };
  return answerOf(picker, options, (resolve, reject) => {
    if (options.typed) picker.onDidChangeValue(draw);
    picker.onDidAccept(() => {
      const [first] = picker.selectedItems;
      if (many ? picker.busy : !first || first.refused) return;
      const values = picker.selectedItems.map(({ value }) => value);
      const problem = problemWith(() => options.check?.(values));
      if (problem !== undefined) return void (picker.title = withoutIcons(problem));
      memory.text = first && (listed.includes(first) ? keyOf(first) : picker.value);
      resolve(values);
    });
    Promise.resolve(choices).then((loaded) => {
      if (loaded.length === 0 && !options.typed)
        return reject(invalid(options.whenEmpty ?? 'There is nothing to choose from.'));
      if (loaded.length === 0) picker.placeholder = options.whenEmpty ?? options.prompt;
      listed = loaded.map(itemOf);
      const earlier = listed.filter((item) => keyOf(item) === memory.text);
      if (options.typed && earlier.length === 0 && memory.text) picker.value = memory.text;
      draw();
      const picked = earlier.length > 0 && !many ? earlier : listed.filter((item) => item.picked);
      if (picked.length > 0) picker[many ? 'selectedItems' : 'activeItems'] = picked;
      picker.busy = false;
    }, reject);
  });
}

export async function pick<T>(
  choices: Choice<T>[] | Promise<Choice<T>[]>,
  options: PickOptions<T>,
): Promise<T> {
  return (await choose(choices, options, false))[0] as T;
}

export function pickMany<T>(
  choices: Choice<T>[] | Promise<Choice<T>[]>,
  options: Omit<PickOptions<T>, 'typed'> & { check?: (values: T[]) => unknown },
): Promise<T[]> {
  return choose(choices, options, true);
}

export type TypeOptions = Question & { value?: string; example?: string };

/** `parse` runs on each keystroke. What it throws is shown beneath the box, and blocks Enter. */
export function type<T>(options: TypeOptions, parse: (text: string) => T): Promise<T> {
  const { memory = {} } = options;
  const box = vscode.window.createInputBox();
  Object.assign(box, {
    prompt: withoutLinks(options.prompt),
    value: memory.text ?? options.value ?? '',
    placeholder: options.example,
  });
  const attempt = () => {
    memory.text = box.value.trim();
    try {
      const value = parse(box.value.trim());
      box.validationMessage = undefined;
      return { value };
    } catch (error) {
      box.validationMessage = withoutLinks(messageOf(error));
      return undefined;
    }
  };
  return answerOf(box, options, (resolve) => {
    box.onDidChangeValue(attempt);
    box.onDidAccept(() => {
      const parsed = attempt();
      if (parsed) resolve(parsed.value);
    });
  });
}

/** A modal question. Its text is plain: a dialog has no markup. */
export async function confirm(
  {
    title,
    details,
    destructive,
    choices = [],
  }: Pick<Confirmation, 'title' | 'details'> & Partial<Confirmation>,
  verb: string,
): Promise<void> {
  const show = destructive ? 'showWarningMessage' : 'showInformationMessage';
  const answer = await vscode.window[show](
    withoutLinks(title.endsWith('?') ? title : `${title}?`),
    { modal: true, detail: [...details, ...choiceLines(choices)].join('\n') },
    verb,
  );
  if (answer !== verb) throw new vscode.CancellationError();
}

/** For reading that the user waits on and may call off. */
export async function waiting<T>(title: string, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const abort = new AbortController();
  const result = work(abort.signal);
  const settled = result.then(
    () => true,
    () => true,
  );
  // Most reads are over before a notification could be read.
  if (await Promise.race([settled, new Promise((resolve) => setTimeout(resolve, 700))])) return result;
  return vscode.window.withProgress(
    { title: withoutLinks(title), location: vscode.ProgressLocation.Notification, cancellable: true },
    (_, token) =>
      new Promise<T>((resolve, reject) => {
        token.onCancellationRequested(() => {
          const cancellation = new vscode.CancellationError();
          abort.abort(cancellation);
          reject(cancellation);
        });
        result.then(resolve, reject);
      }),
  );
}
