// Writes out the licence of every package that has code in a bundle.
import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';

const PACKAGE_FOLDER = /^(.*node_modules\/(?:@[^/]+\/)?[^/]+)\//;
const LEGAL_FILE = /^(licen[cs]e|copying|notice)/i;

function bundledPackages(metafiles) {
  const folders = metafiles
    .flatMap(({ outputs }) => Object.values(outputs))
    .flatMap(({ inputs }) => Object.entries(inputs))
    .filter(([, { bytesInOutput }]) => bytesInOutput > 0)
    .map(([path]) => PACKAGE_FOLDER.exec(path)?.[1]);
  return [...new Set(folders.filter(Boolean))];
}

async function termsOf(folder) {
  const { name, version, license } = JSON.parse(await readFile(join(folder, 'package.json'), 'utf8'));
  const files = (await readdir(folder, { withFileTypes: true })).filter(
    (file) => file.isFile() && LEGAL_FILE.test(file.name),
  );
  const texts = await Promise.all(files.map((file) => readFile(join(folder, file.name), 'utf8')));
  const text = texts.join('\n\n').replaceAll('\r\n', '\n').trim();
  if (!text && !license) throw new Error(`${name} states no licence, so it cannot be bundled.`);
  return {
    title: `${name} ${version}${license ? ` (${license})` : ''}`,
    text: text || `Published under ${license}, with no licence file of its own.`,
  };
}

/** From esbuild's metafiles. Packages with the same terms share one copy of them. */
export async function noticesFor(root, metafiles) {
  const titlesByText = new Map();
  for (const folder of bundledPackages(metafiles).sort()) {
    const { title, text } = await termsOf(join(root, folder));
    titlesByText.set(text, (titlesByText.get(text) ?? new Set()).add(title));
  }
  const sections = [...titlesByText].map(([text, titles]) => `${[...titles].join('\n')}\n\n${text}`);
  return `${['Poolwatch bundles the following packages.', ...sections].join(`\n\n${'='.repeat(80)}\n\n`)}\n`;
}
