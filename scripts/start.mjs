// From a fresh clone to a verdict: installs, builds and runs the demo.
import { join } from 'node:path';
import { installAndBuild, node } from './steps.mjs';

installAndBuild();
node(join(process.env.POOLWATCH_DIST ?? 'dist', 'poolwatch.js'), 'demo');
console.log(`
The command line:  node dist/poolwatch.js --help
The extension:     npm run editor   (or open this folder in VS Code and press F5),
                   then run "Poolwatch: Try the Sandbox" from the command palette.`);
