// npm run soak -- [--operations 1000] [--seed 1] [--round 0]
import { runTypeScript } from './run-typescript.mjs';

process.exit(await runTypeScript('test/soak/main.ts', process.argv.slice(2)));
