import { beforeEach, expect, it } from 'vitest';
import { aks, showStaging } from '../support/clusters';
import { eventually, SETTLED, verdictIn } from '../support/eventually';

export function changes(rig) {
  const pool = (name) => rig.sandbox.control.pools('staging').find((each) => each.name === name);

  beforeEach(() => showStaging(rig.editor));

  it('creates a pool with options, and deletes it only once that is confirmed', async () => {
    const { editor, sandbox } = rig;
    await editor.rightClick(editor.row('staging'), 'Create Pool…');
    await editor.type('Name the new pool', 'apps');
    await editor.answer('already has a pool named', 'fresh');
    await editor.choose('Like apps');
    await editor.answer(/How many nodes/, '1');
    await editor.choose('Node labels');
    await editor.answer('Leave it empty', 'team=web');
    await editor.choose('Taints');
    await editor.type('Leave it empty', 'half-typed');
    await editor.page.keyboard.press('Escape');
    await editor.quickInput.getByText('team=web').waitFor();
    await editor.quickInput.getByRole('button', { name: /^Back/ }).click();
    await editor.answer(/How many nodes/, '1');
    await editor.choose('Create fresh…');
    expect(await editor.confirm('Create')).toContain('Labels: team=web');
    await eventually(verdictIn(editor)).toMatch(SETTLED);
    expect(sandbox.control.nodes('staging', 'fresh').map(({ metadata }) => metadata.labels.team)).toEqual([
      'web',
    ]);

    const writes = sandbox.log.counts.writes;
    await editor.rightClick(editor.row('fresh', '1/1 Ready'), 'Delete Pool…');
    await editor.confirm('Cancel');
    await editor.rightClick(editor.row('fresh'), 'Delete Pool…');
    expect(await editor.confirm('Delete')).toContain('Nodes: 1 → 0');
    await editor.row('fresh').waitFor({ state: 'detached' });
    expect(pool('fresh')).toBeUndefined();
    expect(sandbox.log.counts.writes).toBe(writes + 1);
  });

  it('offers the bounds of a pool that is autoscaled', async () => {
    const { editor } = rig;
    await editor.rightClick(editor.row('burst'), 'Scale Pool…');
    expect(await editor.confirm('Change Bounds…')).toContain('minimum 1, maximum 6');
    await editor.answer('The least and the most', '1-9');
    await editor.confirm('Apply');
    await editor.row('burst', 'autoscale 1–9').waitFor();
  });

  it('scales one size of a mixed pool, and another pool in steps', async () => {
    const { editor } = rig;
    await editor.rightClick(editor.row('mixed'), 'Scale Pool…');
    await editor.choose('Standard_D8s_v5');
    await editor.answer(/How many nodes/, '2');
    await editor.confirm('Scale');
    await editor.row('mixed', '4/4 Ready').waitFor();

    await editor.rightClick(editor.row('steps'), 'Scale Pool in Steps…');
    await editor.answer(/How many nodes in total/, '4');
    await editor.answer(/at a time/, '2');
    await editor.answer(/pause/, '0s');
    expect(await editor.confirm('Scale')).toContain('3 and 4');
    await editor.row('steps', '4/4 Ready').waitFor();
  });

  it('upgrades to the newest version with a surge', async () => {
    const { editor } = rig;
    await editor.rightClick(editor.row('old', '1.32'), 'Upgrade Pool…');
    await editor.quickInput.getByText('the newest allowed').click();
    await editor.choose('Most extra nodes');
    await editor.answer('Leave it empty', '50%');
    await editor.choose('Upgrade old…');
    await editor.confirm('Upgrade');
    await eventually(verdictIn(editor)).toMatch(SETTLED);
    await editor.row('old', '1.33').waitFor();
  });

  it("marks a pool whose launch failed, and keeps the cloud's words text", async () => {
    const { editor } = rig;
    await editor.rightClick(editor.row('noquota'), 'Scale Pool…');
    await editor.answer(/How many nodes/, '3');
    await editor.confirm('Scale');
    await eventually(verdictIn(editor)).toMatch(/refused/);
    const hover = await editor.hover(editor.operation('Scale noquota', 'failed'), 'QuotaExceeded');
    expect(hover.text).toContain('(command:workbench.action.reloadWindow) <b>now</b>');
    expect(hover.markup).toBe(0);
    const health = await editor.hover(editor.row('noquota', 'unhealthy'), 'What to check');
    expect(health.text).toMatch(/What to check\s+Quota/);
  });

  it("refuses a cluster that the user's settings mark read-only, though the workspace's do not", async () => {
    const { editor } = rig;
    const entries = await editor.menuOf(editor.row('locked', 'read-only'));
    expect(entries).toContain('Check Access (Doctor)');
    expect(entries).not.toContain('Create Pool…');
    await editor.page.keyboard.press('Escape');
    await editor.command('Poolwatch: Delete Pool…');
    await editor.quickInput.getByText('staging', { exact: true }).first().waitFor();
    expect(await editor.quickInput.innerText()).not.toContain('locked');
    await editor.answer('Choose a cluster', aks('locked'));
    await editor.notification('marked read-only').waitFor();
  });
}
