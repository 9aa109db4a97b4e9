import { readFileSync } from 'node:fs';
import { setImmediate as nextTurn } from 'node:timers/promises';

const TURN_MS = 5;
let turnBegan = 0;

/**
 * A log's text. Thousands are read in a row, and the thread pool's round trips would take longer than the reading, so
 * it is synchronous and gives way to the event loop every few milliseconds.
 */
export async function readLogText(path: string): Promise<string> {
  if (performance.now() - turnBegan > TURN_MS) {
    await nextTurn();
    turnBegan = performance.now();
  }
  return readFileSync(path, 'utf8');
}
