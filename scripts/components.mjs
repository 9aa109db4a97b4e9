// Installs the real programs that tests run, from conda-forge, where micromamba is on PATH.
// Usage: node scripts/components.mjs [NAME...]
import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';

const COMPONENTS = {
  kubernetes: {
    packages: ['kubernetes-server', 'kubernetes-client', 'etcd'],
    programs: ['kube-apiserver', 'kubectl', 'etcd'],
  },
  editor: { packages: ['code-server=4.114.0'], programs: ['code-server'] },
  'editor-oldest': { packages: ['code-server=4.99.4'], programs: ['code-server'] },
  gcloud: { packages: ['google-cloud-sdk'], programs: ['gcloud'] },
};

const home = process.env.POOLWATCH_COMPONENTS ?? join(homedir(), '.cache', 'poolwatch');

function installed(name) {
  const { packages, programs } = COMPONENTS[name];
  const records = join(home, name, 'conda-meta');
  const recorded = (spec) =>
    readdirSync(records).some((file) => file.startsWith(`${spec.replace('=', '-')}-`));
  // A folder that someone filled by hand has no records, and is taken as it is.
  return (
    programs.every((program) => existsSync(join(home, name, 'bin', program))) &&
    (!existsSync(records) || packages.every(recorded))
  );
}

function install(name) {
  console.error(`Installing ${name} in ${join(home, name)}…`);
  const flags = [
    '--yes',
    '--quiet',
    '--prefix',
    join(home, name),
    '--override-channels',
    '--channel',
    'conda-forge',
  ];
  const { status } = spawnSync('micromamba', ['create', ...flags, ...COMPONENTS[name].packages], {
    stdio: ['ignore', 2, 2],
  });
  return status === 0 && installed(name);
}

function obstacle() {
  if (process.platform === 'win32') return 'the tests run them only on Linux and macOS';
  return spawnSync('micromamba', ['--version']).status === 0 ? null : 'micromamba is not on PATH';
}

const asked = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(COMPONENTS);
const unknown = asked.find((name) => !Object.hasOwn(COMPONENTS, name));
if (unknown !== undefined) {
  console.error(`There is no component "${unknown}". Choose among ${Object.keys(COMPONENTS).join(', ')}.`);
  process.exit(2);
}

const wanted = asked.filter((name) => !installed(name));
const reason = wanted.length > 0 ? obstacle() : null;
const lacking = reason === null ? wanted.filter((name) => !install(name)) : wanted;
if (lacking.length > 0) {
  const consequence = process.env.CI ? 'In CI that is a failure.' : 'Tests that need them are skipped.';
  console.error(
    `Not installed, since ${reason ?? 'micromamba failed'}: ${lacking.join(', ')}. ${consequence}`,
  );
  if (process.env.CI) process.exit(1);
}
