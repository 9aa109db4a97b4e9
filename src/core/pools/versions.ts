import { invalid } from '../errors';
import { listOf } from '../text';

/** Every number in it, so that `1.33.5-gke.1200` orders by its build too. */
function numbersOf(version: string): number[] {
  return (version.match(/\d+/g) ?? []).map(Number);
}

export function compareVersions(a: string, b: string): number {
  const [left, right] = [numbersOf(a), numbersOf(b)];
  for (let index = 0; index < Math.max(left.length, right.length); index++) {
    const difference = (left[index] ?? 0) - (right[index] ?? 0);
    if (difference !== 0) return difference;
  }
  return 0;
}

/** Whether `version` is `wanted` or a more exact form of it: `v1.33.5` is a `1.33`. */
export function isVersion(version: string, wanted: string): boolean {
  if (!/^v?\d+\.\d+/.test(wanted)) return false;
  // Asked of every node at each redraw, and nearly always answered here.
  if (version === wanted || version === `v${wanted}`) return true;
  const numbers = numbersOf(version);
  return numbersOf(wanted).every((number, index) => numbers[index] === number);
}

/**
 * Picks from the available versions, newest first. `target` is the newest, `initial` the newest of the minor
 * before it, and a partial version the newest that matches. Where the list is `incomplete`, the cloud is
 * left to judge an exact version that is not too new.
 */
export function resolveVersion(
  wanted: string,
  available: readonly string[],
  subject: string,
  incomplete?: string,
): string {
  const [newest] = available;
  if (newest === undefined) {
    throw invalid(`No version is available for ${subject}. Upgrade the cluster's control plane first.`);
  }
  if (wanted === 'target' || wanted === 'latest') return newest;
  const [major = 1, minor = 0] = numbersOf(newest);
  const prefix = wanted === 'initial' ? `${major}.${minor - 1}` : wanted;
  const found = available.find((version) => isVersion(version, prefix));
  if (found !== undefined) return found;
  if (incomplete !== undefined && compareVersions(prefix, newest) <= 0) {
    if (/^\d+\.\d+\.\d+\S*$/.test(prefix)) return prefix;
    throw invalid(`The versions for ${subject} are unknown, so give ${prefix} with its patch. ${incomplete}`);
  }
  throw invalid(`Version ${prefix} is not available for ${subject}. Choose among ${listOf(available, 6)}.`);
}
