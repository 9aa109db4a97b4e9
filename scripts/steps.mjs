// What `npm start` and `npm test` share. It runs before anything is installed, so it imports only Node.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';

export const root = resolve(import.meta.dirname, '..');

/** Runs a program in the checkout, and exits as it did if it fails. */
function must(program, args, options = {}) {
  const { status, error } = spawnSync(program, args, { cwd: root, stdio: 'inherit', ...options });
  if (error) console.error(`Cannot run ${program}: ${error.message}`);
  if (status !== 0) process.exit(status ?? 1);
}

export function node(script, ...args) {
  must(process.execPath, [resolve(root, script), ...args]);
}

function npm(...args) {
  const cli = process.env.npm_execpath;
  if (cli && basename(cli) === 'npm-cli.js') node(cli, ...args);
  // On Windows npm is a .cmd file, which only a shell can start.
  else must('npm', args, { shell: process.platform === 'win32' });
}

/** Installs the packages if one is missing, and builds. */
export function installAndBuild() {
  const { devDependencies } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
  const installed = (name) => existsSync(join(root, 'node_modules', name, 'package.json'));
  if (!Object.keys(devDependencies).every(installed)) {
    console.error('Installing packages…');
    // None of them needs its install script, and the project's own is the build below.
    npm('ci', '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund', '--loglevel=error');
  }
  console.error('Building…');
  node('scripts/build.mjs');
}
