import { statSync } from 'node:fs';
import { afterAll, afterEach, beforeAll, expect, it } from 'vitest';
import { describeWith } from '../support/needs';
import { missingForEditor, startEditor } from './support/editor';
import { eventually, verdictIn } from './support/eventually';

describeWith(
  missingForEditor('editor-oldest'),
  'a new user of the oldest editor, in an untrusted workspace',
  () => {
    let editor;

    beforeAll(async () => {
      editor = await startEditor({
        component: 'editor-oldest',
        trust: true,
        settings: { 'security.workspace.trust.startupPrompt': 'never' },
        files: { 'workspace/theirs.poolwatch.yaml': 'cluster: aks:s/g/c\nsteps: [update]\n' },
      });
    });
    afterEach(({ task }) => task.result?.state === 'fail' && editor.screenshot(task.name));
    afterAll(() => editor?.stop());

    it('installs a package under 3 MB', () => {
      expect(statSync(editor.server.vsix).size).toBeLessThan(3_000_000);
    });

    it('cannot run a scenario', async () => {
      await editor.command('Poolwatch: Run Scenario…');
      await editor.notification('untrusted workspace').waitFor();
    });

    it('goes from the welcome view to a verdict', async () => {
      await editor.showViews();
      await editor.page.getByText('It found no cluster of yours').waitFor();
      await editor.page.getByRole('button', { name: 'Try the Sandbox' }).first().click();
      await eventually(verdictIn(editor)).toMatch(/^The nodes finished last/);
      await editor.row('web', '8/8 Ready').waitFor();
    });
  },
);
