import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { median } from 'simple-statistics';
import { readHistory } from '../../src/core/operation/history';
import { createEngine } from '../../src/app/engine';
import { SUBSCRIPTION } from '../../src/sandbox/azure/seeds';
import { headerLine } from '../../src/store/log-format';
import { simulate } from '../support/simulation';
import { ms } from './figures';

const PAGE = 50;

async function timed(home, limit, repeats) {
  const seconds = [];
  for (let repeat = 0; repeat < repeats; repeat++) {
    const start = performance.now();
    await readHistory(createEngine({ env: { POOLWATCH_HOME: home } }).operations, {}, { limit });
    seconds.push((performance.now() - start) / 1000);
  }
  return median(seconds);
}

async function measure(count, { header, events }) {
  const home = mkdtempSync(join(tmpdir(), 'poolwatch-bench-'));
  mkdirSync(join(home, 'operations', 'unfinished'), { recursive: true });
  const lines = events.map((event) => `${JSON.stringify(event)}\n`).join('');
  for (let index = 0; index < count; index++) {
    const id = `20260105-100000-${String(index).padStart(7, '0')}`;
    writeFileSync(join(home, 'operations', `${id}.ndjson`), headerLine({ ...header, id }) + lines);
  }
  try {
    const [page, first] = [await timed(home, PAGE, 5), await timed(home, Infinity, 1)];
    return { page, first, again: await timed(home, Infinity, 3) };
  } finally {
    rmSync(home, { recursive: true });
  }
}

/** A journal of copies of a real five-node scale-up, read by a new engine each time. */
export async function run() {
  const sim = simulate();
  const { id } = await sim.perform(`aks:${SUBSCRIPTION}/shop/shop-prod`, {
    action: 'scale',
    pool: 'web',
    count: 8,
  });
  const log = await sim.journal.read(id);
  const [large, small] = [await measure(10_000, log), await measure(1000, log)];
  const growth = large.first / small.first;
  return [
    {
      what: `10,000 operations: the first page of ${PAGE}`,
      target: 'under 200 ms',
      measured: `${ms(large.page)}; ${ms(small.page)} at 1,000`,
      met: large.page < 0.2,
    },
    {
      what: '10,000 operations: all of them',
      target: 'under 2 s',
      measured: ms(large.again),
      met: large.again < 2,
    },
    {
      what: '10,000 operations: all of them for the first time, which fills the cache',
      target: 'linear from 1,000 (at most 12 times)',
      measured: `${ms(large.first)}, ${growth.toFixed(1)} times the ${ms(small.first)} of 1,000`,
      met: growth <= 12,
    },
  ];
}
