import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { beforeEach, expect, it, onTestFinished, vi } from 'vitest';
import { planDemo } from '../../../src/app/changes';
import { DEMO } from '../../../src/app/sandbox';
import { user } from '../../../src/editor/input/user';
import { commands, person } from './fake-vscode';
import { openWindow, until } from './hosts';

const network = vi.hoisted(() => ({ requests: [] }));

vi.mock('vscode', () => import('./fake-vscode'));
// Only the sandbox is reached. Every other request is rejected before it leaves the process.
vi.mock('../../../src/network/node-transport', async (original) => {
  const real = await original();
  return {
    ...real,
    createTransport: (host) => async (request) => {
      if (new URL(request.url).hostname === '127.0.0.1') return real.createTransport(host)(request);
      network.requests.push(request.url);
      return { status: 401, headers: {}, body: [] };
    },
  };
});

let home;
beforeEach(() => {
  home = mkdtempSync(join(tmpdir(), 'poolwatch-first-'));
  const { env } = process;
  process.env = { HOME: home, PATH: home, POOLWATCH_HOME: home, KUBECONFIG: join(home, 'config') };
  network.requests = [];
  Object.assign(person, { shown: [], settings: {} });
  onTestFinished(() => {
    process.env = env;
    rmSync(home, { recursive: true, force: true, maxRetries: 5 });
  });
});

/** A window whose Clusters view has been shown. `revealed` has the label of each row that it opened. */
async function shownWindow() {
  const window = openWindow();
  const tree = window.slots.clusters;
  const revealed = [];
  tree.view.reveal = async ({ row }) => void revealed.push((await row.item()).label);
  await tree.getChildren();
  await window.app.scopes.discover();
  const items = async (node) =>
    Promise.all(
      (await tree.getChildren(node)).map(async (child) => ({ node: child, ...(await child.row.item()) })),
    );
  return { ...window, revealed, items };
}

it('shows the contexts of a kubeconfig, each a click from its start-up, and contacts none', async () => {
  const mark = join(home, 'ran');
  const exec = { command: process.execPath, args: ['-e', 'fs.writeFileSync(process.argv[1], "")', mark] };
  const config = {
    'current-context': 'prod',
    contexts: ['dev', 'prod'].map((name) => ({ name, context: { cluster: 'c', user: 'u' } })),
    clusters: [{ name: 'c', cluster: { server: 'https://cluster.invalid' } }],
    users: [{ name: 'u', user: { exec } }],
  };
  writeFileSync(process.env.KUBECONFIG, JSON.stringify(config));
  const executed = vi.spyOn(commands, 'executeCommand');
  const { items, revealed } = await shownWindow();
  await until(() => expect(revealed).toEqual(['Kubeconfig']));
  const [scope, ...others] = await items();
  expect(others).toEqual([]);
  const click = (cluster) => ({ command: 'poolwatch.showStartup', arguments: [{ cluster }] });
  expect(await items(scope.node)).toMatchObject([
    { label: 'prod', description: 'current', command: click('kube:prod') },
    { label: 'dev', command: click('kube:dev') },
  ]);
  expect([existsSync(mark), network.requests]).toEqual([false, []]);
  expect(executed).toHaveBeenCalledWith('setContext', 'poolwatch.nothingToChange', true);
});

it('leaves the view to its welcome where nobody is signed in, and still opens Doctor', async () => {
  const { app, items, command } = await shownWindow();
  expect(await items()).toEqual([]);
  const show = vi.spyOn(app.documents, 'show');
  await command('doctor', {}, 'All my sign-ins');
  expect(show.mock.lastCall[1].join('\n')).toMatch(/Kubeconfig: None[^]*Nobody is signed in to Azure/);
});

it.each([
  ['AZURE', 'Azure'],
  ['GKE', 'Google Cloud'],
  ['AWS', 'AWS'],
])('shows a rejected POOLWATCH_%s_TOKEN, and leads to its fix', async (variable, cloud) => {
  process.env[`POOLWATCH_${variable}_ENDPOINT`] = 'https://endpoint.invalid';
  process.env[`POOLWATCH_${variable}_TOKEN`] = 'expired';
  const { app, items, command } = await shownWindow();
  const [problem, sandbox] = await items();
  expect([problem.label, sandbox.label]).toEqual([
    expect.stringMatching(`^${cloud} sign-in failed`),
    'Try the sandbox',
  ]);
  const actions = await items(problem.node);
  expect(actions.map((action) => action.command.command)).toEqual(['poolwatch.doctor', 'poolwatch.refresh']);
  const show = vi.spyOn(app.documents, 'show');
  await command('doctor', actions[0].command.arguments[0]);
  expect(show.mock.lastCall[1].join('\n')).toContain(`Fix: Set POOLWATCH_${variable}_TOKEN`);
});

it('starts one scale however often Try the Sandbox is clicked, and reveals its pool', async () => {
  const { app, command, opened, revealed } = await shownWindow();
  await Promise.all([command('trySandbox'), command('trySandbox')]);
  expect(revealed).toEqual(['Sandbox', 'shop-prod', DEMO.pool]);
  await command('trySandbox');
  const [only, ...others] = app.engines.sandbox.operations.running();
  expect([others, person.shown]).toEqual([[], []]);
  expect(opened.map(({ id }) => id)).toEqual([only.id, only.id]);
});

it("gives the sandbox's example no forecast from a past that ran slower", async () => {
  const { app } = openWindow();
  expect((await planDemo(await app.engines.of(true), {}, user)).forecast).toBeNull();
});
