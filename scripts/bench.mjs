// npm run bench -- [NAME...] runs the named benchmarks, or all of them.
import { spawnSync } from 'node:child_process';
import { root, runTypeScript } from './run-typescript.mjs';

const run = (script) =>
  spawnSync(process.execPath, [script], {
    cwd: root,
    stdio: ['ignore', 'ignore', 'inherit'],
  }).status;
process.exit(
  run('scripts/build.mjs') ||
    run('scripts/package.mjs') ||
    (await runTypeScript('test/bench/main.ts', process.argv.slice(2))),
);
