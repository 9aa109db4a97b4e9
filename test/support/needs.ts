import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { describe, it } from 'vitest';

/** Where `scripts/components.mjs` installs the real programs that tests run. */
export const COMPONENTS = process.env.POOLWATCH_COMPONENTS ?? join(homedir(), '.cache', 'poolwatch');

/** A program's path, from the component's own folder or from PATH; undefined if it is in neither. */
export function findProgram(name, component = name) {
  const folders = [join(COMPONENTS, component, 'bin'), ...(process.env.PATH ?? '').split(delimiter)];
  return folders.map((folder) => join(folder, name)).find((path) => existsSync(path));
}

export const RECORDINGS = process.env.POOLWATCH_RECORDINGS;

/** Each is a reason to skip, with the remedy, or null when the component is there. */
export const missing = {
  recordings:
    RECORDINGS && existsSync(RECORDINGS) ? null : 'no recordings: set POOLWATCH_RECORDINGS to their folder',
  program: (name, component, remedy) => (findProgram(name, component) ? null : `no ${name}: ${remedy}`),
};

/** A suite that needs something from outside. Without it the suite is skipped by name, and in CI it fails. */
export function describeWith(reasons, name, suite) {
  const reason = [reasons].flat().filter(Boolean).join('; ');
  if (!reason) return describe(name, suite);
  if (!process.env.CI) {
    console.warn(`Skipped "${name}": ${reason}`);
    return it.skip(`${name} (${reason})`, () => {});
  }
  return it(name, () => {
    throw new Error(`In CI a skip is a failure: ${reason}`);
  });
}
