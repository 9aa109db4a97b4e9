// Runs inside the extension host, of desktop VS Code under @vscode/test-electron or of code-server.
/* eslint-disable @typescript-eslint/no-require-imports */
const assert = require('node:assert/strict');
const { writeFileSync } = require('node:fs');
const { join } = require('node:path');
const vscode = require('vscode');

const extension = () => vscode.extensions.getExtension('poolwatch.poolwatch');

function until(event, read) {
  return new Promise((resolve) => {
    const look = () => {
      const value = read();
      if (!value) return;
      listening.dispose();
      resolve(value);
    };
    const listening = event(look);
    look();
  });
}

const tests = {
  async 'registers every command that it declares'() {
    await extension().activate();
    const registered = await vscode.commands.getCommands(true);
    const missing = extension().packageJSON.contributes.commands.filter(
      ({ command }) => !registered.includes(command),
    );
    assert.deepEqual(missing, []);
  },

  async 'marks the errors of a scenario and offers to run it'() {
    const uri = vscode.Uri.file(join(process.env.POOLWATCH_HOME, '..', 'host.poolwatch.yaml'));
    writeFileSync(uri.fsPath, 'cluster: aks:s/g/c\nsteps:\n  - create: { cuont: 1 }\n');
    await vscode.workspace.openTextDocument(uri);
    const [problem] = await until(
      vscode.languages.onDidChangeDiagnostics,
      () => vscode.languages.getDiagnostics(uri).at(0) && vscode.languages.getDiagnostics(uri),
    );
    assert.equal(problem.range.start.line, 2);
    assert.match(problem.message, /"count"/);
    const lenses = await vscode.commands.executeCommand('vscode.executeCodeLensProvider', uri);
    assert.deepEqual(
      lenses.map(({ command }) => command.title),
      ['Run', 'Preview', 'Run in the Sandbox'],
    );
  },

  async 'starts the sandbox and opens its timing panel'() {
    await vscode.commands.executeCommand('poolwatch.trySandbox');
    const { tabGroups } = vscode.window;
    const tab = await until(tabGroups.onDidChangeTabs, () =>
      tabGroups.all.flatMap(({ tabs }) => tabs).find(({ label }) => label.includes('Scale web from 3 to 8')),
    );
    assert.match(tab.input.viewType, /poolwatch\.timing$/);
  },
};

/** code-server passes no result on, so it is also written beside the journal. */
exports.run = async () => {
  const results = {};
  for (const [name, test] of Object.entries(tests)) {
    results[name] = await test().then(
      () => 'passed',
      (error) => error.stack,
    );
  }
  writeFileSync(join(process.env.POOLWATCH_HOME, '..', 'host-results.json'), JSON.stringify(results));
  assert.deepEqual(new Set(Object.values(results)), new Set(['passed']));
};
