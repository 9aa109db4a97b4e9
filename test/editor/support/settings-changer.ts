const WANTED = 'wanted-settings.json';

/** code-server does not notice when its settings file is written from outside, so this changes them from inside. */
export const SETTINGS_CHANGER = {
  manifest: {
    publisher: 'test',
    name: 'settings-changer',
    activationEvents: [],
    contributes: { commands: [{ command: 'test.applySettings', title: 'Apply the Wanted Settings' }] },
  },
  source: `
    const vscode = require('vscode');
    exports.activate = () =>
      vscode.commands.registerCommand('test.applySettings', async () => {
        const wanted = JSON.parse(require('node:fs').readFileSync(process.env.HOME + '/${WANTED}', 'utf8'));
        for (const [name, value] of Object.entries(wanted))
          await vscode.workspace.getConfiguration().update(name, value, vscode.ConfigurationTarget.Global);
      });`,
};

export async function changeSettings(editor, settings) {
  editor.server.write(WANTED, JSON.stringify(settings));
  await editor.command('Apply the Wanted Settings');
}
