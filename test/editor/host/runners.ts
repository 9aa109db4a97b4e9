import { runTests } from '@vscode/test-electron';
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { expect } from 'vitest';

const SUITE = resolve('test/editor/host/suite.cjs');
const INSTALLED = [
  '/usr/share/code/code',
  '/Applications/Visual Studio Code.app/Contents/MacOS/Code',
  '/Applications/Visual Studio Code.app/Contents/MacOS/Electron',
  join(process.env.LOCALAPPDATA ?? '/', 'Programs', 'Microsoft VS Code', 'Code.exe'),
];

/** POOLWATCH_VSCODE is a path, or a version such as `stable`, which is the only way that one is downloaded. */
function findDesktop() {
  const { POOLWATCH_VSCODE: asked, DISPLAY, WAYLAND_DISPLAY } = process.env;
  if (asked) return existsSync(asked) ? { vscodeExecutablePath: asked } : { version: asked };
  const vscodeExecutablePath = INSTALLED.find((path) => existsSync(path));
  const hasScreen = process.platform !== 'linux' || DISPLAY || WAYLAND_DISPLAY;
  return vscodeExecutablePath && hasScreen ? { vscodeExecutablePath } : null;
}

export const desktop = findDesktop();

const resultsIn = (home) => JSON.parse(readFileSync(join(home, 'host-results.json'), 'utf8'));

export async function runOnDesktop() {
  const home = mkdtempSync(join(tmpdir(), 'poolwatch-desktop-'));
  const extension = join(home, 'extension');
  try {
    execFileSync(process.execPath, ['scripts/build.mjs'], {
      env: { ...process.env, POOLWATCH_DIST: join(extension, 'dist') },
    });
    for (const path of ['package.json', 'media', 'schemas'])
      cpSync(path, join(extension, path), { recursive: true });
    await runTests({
      ...desktop,
      extensionDevelopmentPath: extension,
      extensionTestsPath: SUITE,
      extensionTestsEnv: {
        POOLWATCH_HOME: join(home, 'journal'),
        HOME: home,
        USERPROFILE: home,
        PATH: '',
        KUBECONFIG: '',
      },
      launchArgs: ['--disable-extensions', '--disable-telemetry', '--user-data-dir', join(home, 'data')],
    });
    return resultsIn(home);
  } finally {
    rmSync(home, { recursive: true, force: true, maxRetries: 5 });
  }
}

/** In a second window of a running code-server, on the package that is installed there. */
export async function runInCodeServer({ server, browser }) {
  const extensions = join(server.home, 'extensions');
  const installed = join(
    extensions,
    readdirSync(extensions).find((name) => name.startsWith('poolwatch.')),
  );
  const remote = (path) => `vscode-remote://${new URL(server.origin).host}${path}`;
  const payload = JSON.stringify([
    ['extensionDevelopmentPath', remote(installed)],
    ['extensionTestsPath', remote(SUITE)],
  ]);
  const page = await browser.newPage();
  try {
    await page.goto(`${server.url}&payload=${encodeURIComponent(payload)}`, { waitUntil: 'commit' });
    await expect.poll(() => resultsIn(server.home), { timeout: 170_000 }).toBeTypeOf('object');
    return resultsIn(server.home);
  } finally {
    await page.close();
  }
}
