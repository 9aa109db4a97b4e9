import { expect, it } from 'vitest';
import { aks } from '../support/clusters';
import { clocksOf, eventually, stateOf, verdictIn } from '../support/eventually';

/** Does what a network agent would: removes its start-up taint from the nodes that are Ready. */
async function shedTaints({ request }) {
  for (const { metadata, spec, status } of (await request('GET', '/api/v1/nodes')).items) {
    const ready = status.conditions?.some(({ type, status }) => type === 'Ready' && status === 'True');
    const taints = spec.taints?.filter(({ key }) => !key.includes('cilium'));
    if (!ready || taints?.length === spec.taints?.length) continue;
    const patch = { metadata: { resourceVersion: metadata.resourceVersion }, spec: { taints } };
    await request('PATCH', `/api/v1/nodes/${metadata.name}`, patch);
  }
}

export function mainJob(rig) {
  it('makes no request until its view is opened', async () => {
    await rig.editor.command('Poolwatch: Show Log');
    await rig.editor.page.getByRole('tab', { name: /^Output/, selected: true }).waitFor();
    expect(rig.sandbox.log.counts.requests).toBe(0);
    await rig.editor.command('View: Toggle Panel Visibility');
  });

  it('times a scale from the tree to its verdict, and loses nothing when the panel is closed', async () => {
    const { editor, sandbox, apiserver } = rig;
    await editor.showViews();
    await editor.expand('Production', 'prod');
    await editor.rightClick(editor.row('web', '3/3 Ready'), 'Scale Pool…');
    await editor.type(/How many nodes/, 'many');
    await editor.asked('Give a whole number');
    await editor.type('Give a whole number', '3');
    await editor.answer('web already has 3 nodes', '5');
    await editor.dialog.waitFor();
    expect(sandbox.log.counts.writes).toBe(0);
    const question = await editor.confirm('Scale');
    expect(question).toContain('Scale web from 3 to 5 in prod?');
    expect(question).toContain(aks('prod'));

    const { controlPlane, nodes } = clocksOf(editor.panel());
    await controlPlane.waitFor();
    await eventually(stateOf(controlPlane)).toBe('done');
    const [frozen, ticking] = [await controlPlane.innerText(), await nodes.innerText()];
    await eventually(() => nodes.innerText()).not.toBe(ticking);
    expect(await controlPlane.innerText()).toBe(frozen);
    await editor.row('web', '3/5 Ready').waitFor();
    await editor.page.getByRole('button', { name: 'Poolwatch: Scale web from 3 to 5' }).waitFor();

    await editor.command('View: Close All Editors');
    await editor.operation('Scale web from 3 to 5').click();
    await eventually(() => controlPlane.innerText()).toBe(frozen);
    expect(await stateOf(nodes)()).toBe('running');

    await eventually(async () => {
      await shedTaints(apiserver);
      return verdictIn(editor)();
    }).toMatch(/^The nodes finished last/);
    await editor.row('web', '5/5 Ready').waitFor();
    await editor.operation('Scale web from 3 to 5', 'nodes last').waitFor();
    expect(sandbox.log.counts.writes).toBe(1);
  });

  it('resumes after the window is reloaded, and sends nothing twice', async () => {
    const { editor, sandbox } = rig;
    const before = sandbox.log.counts.writes;
    await editor.command('Poolwatch: Scale Pool…');
    await editor.choose('prod');
    await editor.choose('slow');
    await editor.answer(/How many nodes/, '2');
    await editor.confirm('Scale');
    const { controlPlane, nodes } = clocksOf(editor.panel());
    await editor.operation('Scale slow from 1 to 2', 'Azure working').waitFor();
    for (const clock of [controlPlane, nodes]) {
      await eventually(stateOf(clock)).toBe('running');
      const shown = await clock.innerText();
      await eventually(() => clock.innerText()).not.toBe(shown);
    }

    await editor.reload();
    await editor.showViews();
    const row = editor.operation('Scale slow from 1 to 2', 'Azure working');
    // Only the window that is timing an operation offers to stop watching it.
    await eventually(async () => {
      const entries = await editor.menuOf(row);
      await editor.page.keyboard.press('Escape');
      return entries;
    }).toContain('Stop Watching…');
    await eventually(stateOf(controlPlane)).toBe('running');
    expect(sandbox.log.counts.writes).toBe(before + 1);

    await editor.rightClick(row, 'Cancel Operation…');
    expect(await editor.confirm('Stop the Operation')).toContain('not rolled back');
    await eventually(verdictIn(editor)).toMatch(/was cancelled/);
  });

  it('tries the sandbox without a question, and marks its rows', async () => {
    const { editor, sandbox } = rig;
    const before = sandbox.log.counts.writes;
    await editor.command('Poolwatch: Try the Sandbox');
    await expect.poll(verdictIn(editor), { timeout: 30_000 }).toMatch(/^The nodes finished last/);
    await editor.operation('Scale web from 3 to 8', 'sandbox').waitFor();
    await editor.row('web', '8/8 Ready').waitFor();
    expect(sandbox.log.counts.writes).toBe(before);
    await editor.rightClick(editor.row('Sandbox'), 'Stop the Sandbox');
    await editor.row('Sandbox').waitFor({ state: 'detached' });
  });
}
