import { appendFileSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, vi } from 'vitest';
import { version } from '../../../package.json';
import { readHistory } from '../../../src/core/operation/history';
import { at, EPOCH } from '../../support/events';
import { store } from '../../support/recorded';
import { homes } from '../fleet/support';

function journal() {
  const { home, engine } = homes();
  const logs = ['a', 'b', 'c'].map((name, index) =>
    store(home, { registered: EPOCH - index * 86_400, names: [name] }),
  );
  async function read(limit = Infinity) {
    const { operations } = engine();
    const folds = vi.spyOn(operations, 'view');
    return { ...(await readHistory(operations, {}, { limit })), folds: folds.mock.calls.length };
  }
  const folder = join(home, 'index', 'records', version);
  const files = () => readdirSync(folder).map((name) => join(folder, name));
  return { engine, logs, read, folder, files };
}

it('folds each finished log once, and gives what the fold gives', async () => {
  const { read } = journal();
  const folded = await read(10);
  expect(await read()).toEqual({ ...folded, folds: 3 });
  expect(await read()).toEqual({ ...folded, folds: 0 });
});

it('folds again a log that has changed, and one that is unfinished every time', async () => {
  const { read, logs } = journal();
  await read();
  appendFileSync(logs[0].path, `${JSON.stringify({ type: 'warning', at: at(90), message: 'Later.' })}\n`);
  writeFileSync(logs[1].path, logs[1].text.slice(0, logs[1].text.indexOf('"type":"nodes"')));
  const { operations, folds } = await read();
  expect([folds, operations[0].warnings, operations[1].outcome]).toEqual([2, ['Later.'], 'interrupted']);
  expect((await read()).folds).toBe(1);
});

it('mends a torn line', async () => {
  const { read, files } = journal();
  const first = await read();
  const [file] = files();
  writeFileSync(file, readFileSync(file).subarray(0, -20));
  expect(await read()).toEqual({ ...first, folds: 1 });
  expect((await read()).folds).toBe(0);
});

it("keeps nothing of a log that is deleted, in this release's cache or another's", async () => {
  const { read, logs, engine, folder, files } = journal();
  await read();
  mkdirSync(join(folder, '..', '0.0.1'));
  await engine().services.journal.remove(logs[0].id);
  expect(files().map((file) => readFileSync(file, 'utf8').includes(logs[0].id))).toEqual([false, false]);
  expect(readdirSync(join(folder, '..'))).toEqual([version]);
});
