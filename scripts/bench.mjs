// npm run bench -- [NAME...] runs the named benchmarks, or all of them.
import { spawnSync } from 'node:child_process';
import { root, runTypeScript } from './run-typescript.mjs';

const packaged = spawnSync(process.execPath, ['scripts/package.mjs'], {
  cwd: root,
  stdio: ['ignore', 'ignore', 'inherit'],
});
process.exit(packaged.status || (await runTypeScript('test/bench/main.ts', process.argv.slice(2))));
