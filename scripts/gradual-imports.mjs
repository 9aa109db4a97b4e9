// One `import()` compiles and runs all the chunks beneath it at a stretch, which stalls the editor's extension host.
// So each is rewritten to load those chunks one by one first, in the order in which they would have run.
import { readFile, writeFile } from 'node:fs/promises';
import { basename, resolve } from 'node:path';

/** A smaller chunk is not worth a round of the loader, and comes with the next. */
const LEAST_BYTES = 8000;

/** The extension's entry makes the set; the command line has none, and imports at once. */
export const LOADED = `globalThis[Symbol.for('poolwatch.loaded')]`;

export const importGradually = `const __importGradually=async(first,path)=>{const loaded=${LOADED};for(const chunk of loaded?[...first,path]:[]){if(loaded.has(chunk))continue;await import(chunk);loaded.add(chunk);await new Promise(setImmediate)}return import(path)};`;

function beneath(outputs, file, seen = new Set()) {
  return outputs[file].imports.flatMap(({ path, kind, external }) => {
    if (external || kind !== 'import-statement' || seen.has(path)) return [];
    seen.add(path);
    return [...beneath(outputs, path, seen), path];
  });
}

export async function rewriteImports(root, { outputs }) {
  const nameOf = (file) => `./${basename(file)}`;
  const chunks = new Map(Object.keys(outputs).map((file) => [nameOf(file), file]));
  for (const [file, { imports }] of Object.entries(outputs)) {
    if (!imports.some(({ kind }) => kind === 'dynamic-import')) continue;
    const running = new Set([file, ...beneath(outputs, file)]);
    const code = await readFile(resolve(root, file), 'utf8');
    const rewritten = code.replace(/\bimport\("(\.\/[\w.-]+\.mjs)"\)/g, (original, name) => {
      const first = beneath(outputs, chunks.get(name)).filter(
        (chunk) => !running.has(chunk) && outputs[chunk].bytes >= LEAST_BYTES,
      );
      return first.length > 0
        ? `__importGradually(${JSON.stringify(first.map(nameOf))},"${name}")`
        : original;
    });
    await writeFile(resolve(root, file), rewritten);
  }
}
