// Opens the extension in desktop VS Code, or else in code-server.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';

const root = resolve(import.meta.dirname, '..');
const components = process.env.POOLWATCH_COMPONENTS ?? join(homedir(), '.cache', 'poolwatch');
const windows = process.platform === 'win32';
const onPath = (name) => (process.env.PATH ?? '').split(delimiter).map((folder) => join(folder, name));

async function run(program, args, env = {}) {
  // Windows runs a .cmd file only through its shell.
  const shell = program.endsWith('.cmd');
  const quoted = (text) => (shell ? `"${text}"` : text);
  const child = spawn(quoted(program), args.map(quoted), {
    cwd: root,
    stdio: 'inherit',
    shell,
    env: { ...process.env, ...env },
  });
  const [status] = await once(child, 'exit');
  if (status !== 0) process.exit(status ?? 1);
}

function findDesktop() {
  if (process.platform === 'linux' && !process.env.DISPLAY && !process.env.WAYLAND_DISPLAY) return undefined;
  const names = ['code', 'code-insiders', 'codium'].map((name) => (windows ? `${name}.cmd` : name));
  const inApplications = '/Applications/Visual Studio Code.app/Contents/Resources/app/bin/code';
  // A remote terminal's `code` only talks to its window, and cannot open another with an extension.
  return [...names.flatMap(onPath), inApplications].find(
    (path) => existsSync(path) && !path.includes('remote-cli'),
  );
}

const desktop = findDesktop();
const server = [join(components, 'editor', 'bin', 'code-server'), ...onPath('code-server')].find((path) =>
  existsSync(path),
);
if (!desktop && !server) {
  console.error(
    'Neither VS Code nor code-server was found. Install one and put it on PATH; with micromamba, `node scripts/components.mjs editor` installs code-server.',
  );
  process.exit(1);
}
if (!existsSync(join(root, 'node_modules', 'esbuild'))) await run(windows ? 'npm.cmd' : 'npm', ['ci']);

const next = 'Then press F1 and run "Poolwatch: Try the Sandbox".';
if (desktop) {
  await run(process.execPath, ['scripts/build.mjs']);
  console.log(`Opening VS Code with the extension. ${next}`);
  await run(desktop, ['--new-window', `--extensionDevelopmentPath=${root}`]);
} else {
  const profile = join(root, '.vscode-test', 'code-server');
  const config = join(profile, 'config.yaml');
  const own = [
    '--config',
    config,
    '--user-data-dir',
    join(profile, 'data'),
    '--extensions-dir',
    join(profile, 'extensions'),
  ];
  const env = { PATH: `${dirname(server)}${delimiter}${process.env.PATH}` };
  const address = `127.0.0.1:${process.env.PORT ?? 8080}`;
  await run(process.execPath, ['scripts/package.mjs']);
  await run(server, [...own, '--install-extension', join(root, 'poolwatch.vsix'), '--force'], env);
  console.log(`\nOpen http://${address} and give the password in ${config}. ${next}\n`);
  await run(
    server,
    [...own, '--bind-addr', address, '--auth', 'password', '--disable-telemetry', '--disable-update-check'],
    env,
  );
}
