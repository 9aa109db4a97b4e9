// Bundles the extension, the command line and the panels into dist/, or into POOLWATCH_DIST.
import { build } from 'esbuild';
import { chmod, mkdir, rm, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { importGradually, LOADED, rewriteImports } from './gradual-imports.mjs';
import { noticesFor } from './notices.mjs';

const root = resolve(import.meta.dirname, '..');
const outdir = resolve(root, process.env.POOLWATCH_DIST ?? 'dist');
const debug = process.argv.includes('--debug');
const common = {
  absWorkingDir: root,
  bundle: true,
  minify: !debug,
  sourcemap: debug,
  metafile: true,
  logLevel: 'warning',
  legalComments: 'none',
};

// The hosts load CommonJS, but only ES modules split into chunks, which is how each SDK loads on first use.
// An import here would cost each chunk a round trip to the editor's loader thread.
const commonJsGlobals = `const require=globalThis.process.getBuiltinModule('node:module').createRequire(import.meta.url);`;

// An ES module cannot import vscode in older editors, so the CommonJS entry hands it over.
const vscodeFromEntry = {
  name: 'vscode-from-entry',
  setup(bundler) {
    bundler.onResolve({ filter: /^vscode$/ }, () => ({ path: 'vscode', namespace: 'editor-api' }));
    bundler.onLoad({ filter: /./, namespace: 'editor-api' }, () => ({
      contents: `module.exports = globalThis[Symbol.for('poolwatch.vscode')];`,
    }));
  },
};

// Zod's `z` names all its translations, which are half its weight. It imports English by itself.
const englishOnly = {
  name: 'english-only',
  setup: (bundler) =>
    bundler.onLoad({ filter: /[\\/]zod[\\/]v4[\\/]locales[\\/]index\.js$/ }, () => ({
      contents: 'export {};',
    })),
};

// Where Node can require an ES module, that spares the editor's start-up a round of its asynchronous loader.
const extensionEntry = `globalThis[Symbol.for('poolwatch.vscode')] = require('vscode');
${LOADED} = new Set();
let extension;
exports.activate = async (context) => {
  extension = process.features.require_module ? require('./node/extension.mjs') : await import('./node/extension.mjs');
  return extension.activate(context);
};
exports.deactivate = () => extension?.deactivate?.();
`;

// Help needs only the declarations of the commands, and as one CommonJS file it starts much sooner.
const declarationsOnly = {
  name: 'declarations-only',
  setup: (bundler) =>
    bundler.onResolve({ filter: /^\./ }, ({ kind }) =>
      kind === 'dynamic-import' ? { external: true } : undefined,
    ),
};

const commandEntry = `#!/usr/bin/env node
if (/^(--help|-h|--version|-V)$/.test(process.argv.slice(2).join(' '))) require('./help.js');
else void import('./node/cli.mjs');
`;

await rm(outdir, { recursive: true, force: true });
await mkdir(outdir, { recursive: true });
const [hosts, panels] = await Promise.all([
  build({
    ...common,
    entryPoints: { extension: 'src/extension.ts', cli: 'src/cli/main.ts' },
    outdir: join(outdir, 'node'),
    outExtension: { '.js': '.mjs' },
    platform: 'node',
    target: 'node20',
    format: 'esm',
    splitting: true,
    mainFields: ['module', 'main'],
    banner: { js: commonJsGlobals + importGradually },
    define: { __dirname: 'import.meta.dirname', __filename: 'import.meta.filename' },
    plugins: [vscodeFromEntry, englishOnly],
  }),
  build({
    ...common,
    entryPoints: { panel: 'webview/main.tsx' },
    outdir: join(outdir, 'webview'),
    target: 'es2022',
    loader: { '.ttf': 'file' },
  }),
  build({
    ...common,
    entryPoints: ['src/cli/main.ts'],
    outfile: join(outdir, 'help.js'),
    platform: 'node',
    target: 'node20',
    plugins: [declarationsOnly],
  }),
  writeFile(join(outdir, 'extension.js'), extensionEntry),
  writeFile(join(outdir, 'poolwatch.js'), commandEntry),
]);
await rewriteImports(root, hosts.metafile);
await writeFile(
  join(outdir, 'THIRD-PARTY-NOTICES.txt'),
  await noticesFor(root, [hosts.metafile, panels.metafile]),
);
await chmod(join(outdir, 'poolwatch.js'), 0o755);
