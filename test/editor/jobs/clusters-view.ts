import { beforeEach, expect, it } from 'vitest';
import { resourceId } from '../support/clusters';
import { eventually } from '../support/eventually';

export function clustersView(rig) {
  beforeEach(async () => {
    await rig.editor.showViews();
    await rig.editor.expand('Production');
    await rig.editor.collapse('prod');
  });

  it('follows the nodes without a refresh', async () => {
    const { editor, sandbox } = rig;
    await editor.expand('staging', 'apps');
    await editor.row('apps', '2/2 Ready').waitFor();
    const name = sandbox.control.nodes('staging', 'apps')[0].metadata.name;
    await editor.row(name, /vmss\d+\s*Ready/).waitFor();
    sandbox.control.breakNode('staging', name);
    await editor.row('apps', '1/2 Ready').waitFor();
    await editor.row(name, 'waits for the Ready condition').waitFor();
    sandbox.control.repairNode('staging', name);
    await editor.row('apps', '2/2 Ready').waitFor();
    await editor.collapse('apps');
  });

  it('shows the node that an empty pool would get', async () => {
    const { editor } = rig;
    await editor.expand('staging');
    const hover = await editor.hover(editor.row('gpu', '0/0 Ready'), 'A new node would have');
    expect(hover.text).toMatch(/Size: Standard_NC6s_v3\s+CPUs: 6[^]*GPUs: 1[^]*sku=gpu:NoSchedule/);
  });

  it('offers each pool only what it can do', async () => {
    const { editor } = rig;
    await editor.expand('staging');
    const menuOf = async (label) => {
      const entries = [...(await editor.menuOf(editor.row(label))), ...(await editor.more())];
      await editor.page.keyboard.press('Escape');
      await editor.page.keyboard.press('Escape');
      return entries;
    };
    expect(await menuOf('mixed')).toEqual(expect.arrayContaining(['Add a Size…', 'Remove Machines…']));
    expect(await menuOf('apps')).not.toContain('Add a Size…');
    await editor.collapse('staging');
  });

  it('lets a cluster that cannot be read fail alone', async () => {
    const { editor, sandbox } = rig;
    await editor.collapse('staging');
    sandbox.control.inject({ type: 'forbidden', path: 'managedClusters/locked', seconds: 600 });
    await editor.expand('locked', 'bench');
    await editor.row('system', 'Ready').waitFor();
    const problem = editor.page
      .getByRole('treeitem')
      .filter({ has: editor.page.locator('.codicon-warning') });
    await eventually(() => problem.first().innerText()).toMatch(/locked/);
    sandbox.control.clearFaults();
    await editor.rightClick(problem.first(), 'Refresh');
    await problem.first().waitFor({ state: 'detached' });
    await editor.collapse('locked');
    await editor.collapse('bench');
  });

  it('says that a machine list is refused, and tries again', async () => {
    const { editor, sandbox } = rig;
    sandbox.control.inject({ type: 'forbidden', path: 'bench/agentPools/system/machines', seconds: 600 });
    await editor.expand('bench', 'system');
    await editor.row('Machines cannot be listed').waitFor();
    sandbox.control.clearFaults();
    await editor.row('Try again').click();
    await editor.row('Machines cannot be listed').waitFor({ state: 'detached' });
    await editor.collapse('system');
    await editor.collapse('bench');
  });

  it('links a scale set to a context, and remembers it', async () => {
    const { editor } = rig;
    await editor.expand('Scale sets', 'kubeadm');
    await editor.row('workers', '3/3 running').waitFor();
    await editor.row('Link a kubeconfig context').click();
    await editor.choose('kubeadm');
    await editor.row('workers', '3/3 Ready').waitFor();
    await editor.collapse('Scale sets');
  });

  it('says what holds up a drain, and uncordons when it is called off', async () => {
    const { editor, sandbox } = rig;
    for (const { metadata } of sandbox.control.nodes('kubeadm'))
      sandbox.control.addPods('kubeadm', { app: 'checkout', node: metadata.name });
    sandbox.control.addPods('kubeadm', { app: 'checkout', cpus: 999 });
    sandbox.control.addBudget('kubeadm', { name: 'checkout', app: 'checkout', maxUnavailable: 1 });
    await editor.expand('Scale sets', 'kubeadm');
    await editor.rightClick(editor.row('workers', '3/3 Ready'), 'Scale Pool…');
    await editor.answer(/How many nodes/, '2');
    await editor.confirm('Scale');
    await editor
      .panel()
      .getByText(/1 pod still to leave.*budget default\/checkout/)
      .waitFor();
    await editor.row('workers', '2/3 Ready').waitFor();
    await editor.rightClick(editor.operation('Scale workers', 'draining'), 'Cancel Operation…');
    expect(await editor.confirm('Stop the Operation')).toMatch(/will not be asked[^]*uncordoned/);
    await editor.row('workers', '3/3 Ready').waitFor();
    await editor.operation('Scale workers', 'cancelled').waitFor();
    expect(sandbox.truth.operations.filter(({ pool }) => pool === 'workers')).toEqual([]);
    await editor.collapse('Scale sets');
  });

  it('pins a cluster by its resource id, and checks access to it', async () => {
    const { editor } = rig;
    await editor.command('Poolwatch: Add a Cluster by Resource ID…');
    await editor.type('Paste an Azure resource ID', 'bench');
    await editor.answer('Give a resource ID', resourceId('bench'));
    const pinned = editor.row('bench', 'AKS');
    await editor.rightClick(pinned, 'Check Access (Doctor)');
    await editor.editorText(/No.check.failed/).waitFor();
    await editor.rightClick(pinned, 'Unpin Cluster');
    await pinned.waitFor({ state: 'detached' });
  });

  it("is on the menu of the AKS extension's cluster rows", async () => {
    const { editor } = rig;
    await editor.command('Explorer: Focus on Clouds View');
    await editor.rightClick(
      editor.page.getByRole('tree', { name: 'Clouds' }).getByRole('treeitem'),
      'Time a Node Pool Operation…',
    );
    await editor.choose('Scale a pool');
    await editor.asked('Choose a pool of bench');
  });
}
