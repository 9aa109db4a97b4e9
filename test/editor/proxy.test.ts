import { afterAll, afterEach, beforeAll, expect, it } from 'vitest';
import { missingTinyproxy, startTinyproxy } from '../integration/kube/tinyproxy';
import { describeWith } from '../support/needs';
import { missingAddress, startDistantSandbox } from './support/distant-sandbox';
import { missingForEditor, reaching, startEditor } from './support/editor';
import { eventually, SETTLED, verdictIn } from './support/eventually';
import { changeSettings, SETTINGS_CHANGER } from './support/settings-changer';

const CLUSTERS = [
  { cloud: 'aks', name: 'azure', pools: [{ name: 'web', count: 1 }] },
  { cloud: 'gke', name: 'google', pools: [{ name: 'jobs', count: 1 }] },
];

for (const component of ['editor', 'editor-oldest']) {
  const needs = [...missingForEditor(component), missingTinyproxy, missingAddress];

  describeWith(needs, `the http.proxy setting of ${component}`, () => {
    let proxy, sandbox, editor;

    const withoutPassword = () => proxy.url.replace(/\/\/.*@/, '//');
    const problem = (text) => editor.page.getByRole('treeitem').filter({ hasText: text }).first();

    async function untilBothAreRefused() {
      for (const cloud of ['Azure', 'Google Cloud'])
        await problem(new RegExp(`${cloud}: The proxy.* wants a user name and password`)).waitFor();
    }

    async function untilBothAreListed() {
      await problem('wants a user name').waitFor({ state: 'detached' });
      for (const noun of ['Azure subscription', 'Google Cloud project'])
        await editor.page.getByRole('treeitem', { name: noun }).first().waitFor();
    }

    async function scale(cluster, pool, count) {
      await editor.command('Poolwatch: Scale Pool…');
      await editor.choose(cluster);
      await editor.choose(pool);
      await editor.answer(/How many nodes/, String(count));
      await editor.confirm('Scale');
      await eventually(verdictIn(editor)).toMatch(SETTLED);
      await editor.tidy();
    }

    beforeAll(async () => {
      proxy = await startTinyproxy();
      sandbox = await startDistantSandbox({ speed: 60, clusters: CLUSTERS });
      const { env, files } = reaching(sandbox);
      editor = await startEditor({
        component,
        env,
        extensions: [SETTINGS_CHANGER],
        settings: { 'http.proxy': withoutPassword() },
        files: {
          ...files,
          'workspace/.vscode/settings.json': JSON.stringify({ 'http.proxy': proxy.url }),
        },
      });
    });
    afterEach(({ task }) => task.result?.state === 'fail' && editor.screenshot(`${component} ${task.name}`));
    afterAll(async () => {
      await editor?.stop();
      sandbox?.stop();
      await proxy?.stop();
    });

    it("says that the user's proxy wants a password, and takes neither the workspace's nor a direct way", async () => {
      await editor.showViews();
      await untilBothAreRefused();
      expect(sandbox.connections()).toBe(0);
    });

    it('takes Azure, Google and Kubernetes through the proxy once it is corrected, with no reload', async () => {
      const refused = await proxy.tunnels();
      await changeSettings(editor, { 'http.proxy': proxy.url });
      await untilBothAreListed();
      await scale('azure', 'web', 2);
      await scale('google', 'jobs', 2);
      expect(sandbox.log.counts.writes).toBe(2);
      await eventually(async () => (await proxy.tunnels()) - refused - sandbox.connections()).toBe(0);
    });

    it('goes directly to a range that http.noProxy names, which the editor alone would not', async () => {
      await changeSettings(editor, { 'http.proxy': withoutPassword() });
      await untilBothAreRefused();
      await changeSettings(editor, { 'http.noProxy': ['127.0.0.0/8'] });
      await untilBothAreListed();
      await scale('azure', 'web', 3);
    });
  });
}
