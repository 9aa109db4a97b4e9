// Writes poolwatch.vsix, or the file that is named. With --debug its code keeps its names, for a profile.
// With --built it takes the build that is there.
import { createVSIX, listFiles, PackageManager } from '@vscode/vsce';
import { execFileSync } from 'node:child_process';
import { cp, mkdtemp, readFile, rm, stat, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';

const LIMIT_BYTES = 3_000_000;
const root = resolve(import.meta.dirname, '..');
const { values, positionals } = parseArgs({
  options: { debug: { type: 'boolean' }, built: { type: 'boolean' } },
  allowPositionals: true,
});
const packagePath = resolve(positionals[0] ?? join(root, 'poolwatch.vsix'));

// npm packs by the manifest's `files` and vsce by .vscodeignore, but vsce refuses to see both. So the
// extension is packed from a copy whose manifest has none of npm's fields.
const stage = await mkdtemp(join(tmpdir(), 'poolwatch-package-'));
try {
  const allowed = await listFiles({ cwd: root, packageManager: PackageManager.None });
  for (const file of ['.vscodeignore', ...allowed.filter((path) => !path.startsWith('dist/'))]) {
    await cp(join(root, file), join(stage, file));
  }
  const manifest = JSON.parse(await readFile(join(root, 'package.json'), 'utf8'));
  for (const field of ['files', 'bin', 'scripts', 'devDependencies']) delete manifest[field];
  await writeFile(join(stage, 'package.json'), JSON.stringify(manifest, null, 2));
  // An extension's page takes pictures and links only from the web, so vsce points them at the manifest's repository.
  // With none they would show as broken, and the page goes without them.
  for (const page of manifest.repository ? [] : ['README.md', 'CHANGELOG.md']) {
    const text = await readFile(join(stage, page), 'utf8');
    const pictureless = text.replace(/^!\[.*\]\((?!https:).*\)\n/gm, '');
    await writeFile(join(stage, page), pictureless.replace(/\[([^\]]*)\]\((?!https:)[^)]*\)/g, '$1'));
  }
  if (values.built)
    await cp(resolve(root, process.env.POOLWATCH_DIST ?? 'dist'), join(stage, 'dist'), { recursive: true });
  else
    execFileSync(
      process.execPath,
      [join(root, 'scripts', 'build.mjs'), ...(values.debug ? ['--debug'] : [])],
      {
        env: { ...process.env, POOLWATCH_DIST: join(stage, 'dist') },
        stdio: 'inherit',
      },
    );
  await createVSIX({
    cwd: stage,
    packagePath,
    dependencies: false,
    allowMissingRepository: true,
    rewriteRelativeLinks: Boolean(manifest.repository),
  });
} finally {
  await rm(stage, { recursive: true, force: true });
}

const { size } = await stat(packagePath);
if (size >= LIMIT_BYTES) {
  console.error(
    `${packagePath} has ${size} bytes, and the limit is ${LIMIT_BYTES}. Find what the bundle gained.`,
  );
  process.exitCode = 1;
}
