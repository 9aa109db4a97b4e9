import { readFileSync } from 'node:fs';
import { stat, writeFile } from 'node:fs/promises';
import manifest from '../../../package.json';

/** As much of the `vscode` module as the commands and trees use, with a person in front of it. */
export const person = {
  settings: {},
  /** For boxes, the text to type; for lists, how the label begins; for file dialogs, the path. */
  answers: [],
  /** The buttons of modal questions that they do not press. */
  declines: [],
  /** Every notification and modal question. */
  shown: [],
  /** Every box and list, as it was when they came to answer it. */
  asked: [],
};

/** Answers: the Back button, the Escape key, and Enter on what is offered. */
export const [BACK, ESCAPE, ENTER] = [Symbol('back'), Symbol('escape'), Symbol('enter')];
export const QuickInputButtons = { Back: {} };

const disposable = () => ({ dispose() {} });

export class EventEmitter {
  listeners = new Set();
  event = (listener) => (this.listeners.add(listener), { dispose: () => this.listeners.delete(listener) });
  fire(value) {
    for (const listener of this.listeners) listener(value);
  }
  dispose() {}
}

export class Uri {
  static file = (path) => Object.assign(new Uri(), { path, fsPath: path });
  static parse = Uri.file;
  static from = ({ path }) => Uri.file(path);
  static joinPath = ({ path }, name) => Uri.file(`${path}/${name}`);
}

export class CancellationError extends Error {}
export class ThemeIcon {
  constructor(id) {
    this.id = id;
  }
}
export class ThemeColor {}
export class TreeItem {}
export class TabInputWebview {}
export class MarkdownString {}
export const TreeItemCollapsibleState = {};
export const StatusBarAlignment = {};
export const ProgressLocation = {};
export const ViewColumn = {};
export const commands = { executeCommand: async () => {} };

function quickInput(respond) {
  const [accepted, hidden, pressed] = [new EventEmitter(), new EventEmitter(), new EventEmitter()];
  const input = {
    ...disposable(),
    value: '',
    onDidAccept: accepted.event,
    onDidHide: hidden.event,
    onDidChangeValue: disposable,
    onDidTriggerButton: pressed.event,
    async show() {
      while (input.busy) await new Promise((resolve) => setTimeout(resolve));
      const answer = person.answers.shift() ?? ESCAPE;
      const { title, prompt = input.placeholder, value, items = [], buttons = [] } = input;
      const rows = items.map(({ label, description }) => (description ? `${label}: ${description}` : label));
      person.asked.push({ title, prompt, value, rows, back: buttons.length > 0 });
      if (answer === BACK) pressed.fire();
      else if (answer !== ESCAPE) {
        if (answer === ENTER) input.selectedItems = input.activeItems ?? items.slice(0, 1);
        else respond(input, answer);
        accepted.fire();
      }
      if (input.validationMessage) person.shown.push(input.validationMessage);
      hidden.fire();
    },
  };
  return input;
}

async function showMessage(text, options, verb) {
  person.shown.push(options?.modal ? `${text}\n${options.detail}\n[${verb}]` : text);
  return options?.modal && !person.declines.includes(verb) ? verb : undefined;
}

export const window = {
  tabGroups: { all: [] },
  showInformationMessage: showMessage,
  showWarningMessage: showMessage,
  showErrorMessage: showMessage,
  showTextDocument: async () => {},
  showOpenDialog: async (options) => (person.asked.push(options), [Uri.file(person.answers.shift())]),
  showSaveDialog: async () => Uri.file(person.answers.shift()),
  withProgress: (_options, work) => work({}, { onCancellationRequested: disposable }),
  createInputBox: () => quickInput((box, text) => (box.value = text)),
  createQuickPick: () =>
    quickInput((list, start) => {
      list.selectedItems = list.items.filter(({ label }) => label.startsWith(start)).slice(0, 1);
    }),
  createStatusBarItem: () => ({ ...disposable(), show() {}, hide() {} }),
  createTreeView: () => ({
    ...disposable(),
    visible: true,
    onDidChangeVisibility: disposable,
    onDidExpandElement: disposable,
    onDidCollapseElement: disposable,
    onDidChangeSelection: disposable,
    reveal: async () => {},
  }),
};

const { properties } = manifest.contributes.configuration;

export const workspace = {
  isTrusted: true,
  textDocuments: [],
  fs: { stat: ({ path }) => stat(path), writeFile: ({ path }, bytes) => writeFile(path, bytes) },
  onDidChangeConfiguration: disposable,
  registerTextDocumentContentProvider: disposable,
  openTextDocument: async (uri) => ({ uri, getText: () => readFileSync(uri.path, 'utf8') }),
  getConfiguration: (section) => ({
    get: (name) => person.settings[`${section}.${name}`] ?? properties[`${section}.${name}`]?.default,
    inspect: (name) => ({ globalValue: person.settings[`${section}.${name}`] }),
  }),
};
