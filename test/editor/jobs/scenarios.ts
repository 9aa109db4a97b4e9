import { expect, it } from 'vitest';
import { aks } from '../support/clusters';
import { eventually } from '../support/eventually';
import { PATIENCE_MS } from '../support/workbench';

const scenario = (key) =>
  `cluster: ${aks('bench')}\n${key}: 1\nsteps:\n  - create: { count: 1, size: Standard_D2s_v5 }\n  - delete\n`;

export function scenarios(rig) {
  async function open(name, text) {
    const { editor } = rig;
    editor.server.write(`workspace/${name}`, text);
    await editor.command('Explorer: Focus on Folders View');
    await editor.page.getByRole('treeitem', { name }).click();
    await editor.editorText('steps').waitFor();
  }
  const lens = (name) =>
    rig.editor.page.locator('.codelens-decoration').getByRole('button', { name, exact: true });

  it('marks a misspelt key at its line, and creates nothing from that file', async () => {
    const { editor, sandbox } = rig;
    const writes = sandbox.log.counts.writes;
    await open('typo.poolwatch.yaml', `\ufeff${scenario('repeet').replaceAll('\n', '\r\n')}`);
    await editor.page.locator('.squiggly-error').waitFor();
    await editor.command('Problems: Focus on Problems View');
    await editor.page.getByRole('treeitem', { name: /repeet.*repeat.*line 2/ }).waitFor();
    await editor.command('View: Toggle Panel Visibility');
    await lens('Run').click();
    await editor.notification('typo.poolwatch.yaml:2').waitFor();
    expect(sandbox.log.counts.writes).toBe(writes);
  });

  it('previews and runs a scenario, and leaves no pool behind', async () => {
    const { editor, sandbox } = rig;
    const writes = sandbox.log.counts.writes;
    await open('once.poolwatch.yaml', scenario('repeat'));
    await lens('Preview').click();
    await editor.editorText(/nothing.was.changed/).waitFor();
    expect(sandbox.log.counts.writes).toBe(writes);
    await editor.command('View: Close Editor');
    await lens('Run').click();
    expect(await editor.confirm('Run')).toMatch(/vCPU/);
    await eventually(() => editor.panel().locator('body').innerText()).toContain(
      '2 of 2 operations succeeded',
    );
    await editor.showViews();
    await editor.operation('once', 'run succeeded').waitFor();
    expect(sandbox.control.pools('bench').map(({ name }) => name)).toEqual(['system']);
  });

  it('writes a new scenario for a cluster from a template', async () => {
    const { editor } = rig;
    await editor.command('Poolwatch: New Scenario…');
    await editor.choose('bench');
    await editor.choose('Lifecycle');
    await editor.page.getByRole('tab', { name: /^lifecycle\.poolwatch\.yaml/ }).waitFor();
    await editor.editorText(aks('bench')).waitFor();
    await lens('Run').waitFor();
  });

  it('benchmarks a copy of a pool and compares the two', async () => {
    const { editor, sandbox } = rig;
    await editor.command('Poolwatch: Benchmark a Copy…');
    await editor.choose('bench');
    await editor.choose('system');
    await editor.quickInput.getByText(/size/i).first().click();
    await editor.answer('of the changed copy', 'Standard_D8s_v5');
    await editor.answer('in each copy', '1');
    await editor.answer('How many repetitions', '1');
    await editor.confirm('Run');
    // The tests before this one have spent the subscription's burst, so its calls are paced.
    await editor.page.getByRole('tab', { name: / against / }).waitFor({ timeout: 2 * PATIENCE_MS });
    await eventually(() => editor.panel().locator('body').innerText()).toMatch(/inconclusive/i);
    expect(sandbox.control.pools('bench').map(({ name }) => name)).toEqual(['system']);
  });

  it("compares a run's variant with its other one, and never with itself", async () => {
    const { editor } = rig;
    await editor.showViews();
    await editor.rightClick(
      editor.page.getByRole('treeitem').filter({ hasText: 'run succeeded' }).first(),
      'Compare…',
    );
    const variants = editor.quickInput.locator('.label-name', { hasText: ': ' });
    await variants.nth(1).waitFor();
    const [first, second] = await variants.allInnerTexts();
    await editor.choose(second);
    await editor.answer('The least change', '5%');
    await eventually(() => editor.panel().locator('h1').innerText()).toBe(
      `${first} against ${second.split(': ').at(-1)}`,
    );
  });
}
