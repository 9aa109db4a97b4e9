import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, vi } from 'vitest';
import { readHistoryFirst } from '../../../src/app/startup/history-first';
import { readStored } from '../../../src/app/startup/stored';
import { recordedStarts } from '../../../src/core/observe/look-back/recorded';
import { startsIn } from '../../../src/store/index-entries';
import { readJournalFolder } from '../../../src/store/journal-folder';
import { StartIndex } from '../../../src/store/start-index';
import { EPOCH } from '../../support/events';
import { store } from '../../support/recorded';
import { contentsOf, homes } from './support';

const DAY = 86_400;
const names = (groups) =>
  startsIn(groups)
    .map(({ name }) => name)
    .sort();

function journal() {
  const { home, shared } = homes();
  const logs = ['a', 'b', 'c'].map((name, index) =>
    store(shared, { registered: EPOCH - index * 20 * DAY, names: [name] }),
  );
  const folder = join(home, 'index');
  async function read({ version = '1', ...reading } = {}) {
    const reader = readJournalFolder(shared);
    const reads = vi.spyOn(reader, 'read');
    const { groups } = await new StartIndex({ logs: reader, folder, version, log() {} }).read(reading);
    return { names: names(groups), reads: reads.mock.calls.length };
  }
  return { home, shared, folder, logs, read };
}

it('holds what the fold gives', async () => {
  const { home, engine } = homes();
  const { id } = store(home, { registered: EPOCH + 0.25, names: ['a', 'b'], ready: 31.5 });
  const { histories } = await readStored(engine());
  const starts = startsIn(histories[0].groups);
  expect(starts).toEqual(recordedStarts((await engine().operations.view(id)).record));
  expect(starts[0].times).toMatchObject({ requested: EPOCH - 59.75, schedulable: EPOCH + 31.75 });
});

it('reads each log once, and follows those that come and go', async () => {
  const { shared, folder, logs, read } = journal();
  expect(await read()).toEqual({ names: ['a', 'b', 'c'], reads: 3 });
  expect(await read()).toEqual({ names: ['a', 'b', 'c'], reads: 0 });
  rmSync(logs[2].path);
  store(shared, { registered: EPOCH + DAY, names: ['d'] });
  expect(await read()).toEqual({ names: ['a', 'b', 'd'], reads: 1 });
  expect(readdirSync(folder).sort()).toEqual(['202512.index', '202601.index']);
});

it('reads again a log that was copied in part, and on request one that was replaced', async () => {
  const { logs, read } = journal();
  const [{ path, text }] = logs;
  writeFileSync(path, text.slice(0, text.indexOf('"type":"nodes"')));
  expect((await read()).names).toEqual(['b', 'c']);
  writeFileSync(path, text);
  expect(await read()).toEqual({ names: ['a', 'b', 'c'], reads: 1 });
  writeFileSync(path, text.replaceAll('"name":"a"', '"name":"az"'));
  expect(await read({ thorough: true })).toEqual({ names: ['az', 'b', 'c'], reads: 1 });
});

it.each([
  ['cut short', (text) => text.slice(0, -9)],
  ['altered', (text) => text.replace('"a"', '"x"')],
  ['emptied', () => ''],
])('rebuilds only the month that was %s', async (_, damage) => {
  const { folder, read } = journal();
  await read();
  const path = join(folder, '202601.index');
  writeFileSync(path, damage(readFileSync(path, 'utf8')));
  expect(await read()).toEqual({ names: ['a', 'b', 'c'], reads: 1 });
});

it("rebuilds another version's, and stays whole when several build it at once", async () => {
  const { read } = journal();
  await read({ version: '0' });
  const all = await Promise.all([read(), read(), read()]);
  expect(all.map((one) => one.names.join(''))).toEqual(['abc', 'abc', 'abc']);
  expect(Math.max(...all.map(({ reads }) => reads))).toBe(3);
  expect(await read()).toEqual({ names: ['a', 'b', 'c'], reads: 0 });
});

it('works where it cannot be saved', async () => {
  const { home, folder, read } = journal();
  mkdirSync(home);
  writeFileSync(folder, 'in the way');
  expect((await read()).names).toEqual(['a', 'b', 'c']);
});

it("changes nothing in a recorder's folder, and names what cannot be read", async () => {
  const { shared, other, engine } = homes();
  store(shared, { registered: EPOCH, names: ['a'] });
  const damaged = store(shared, { registered: EPOCH, names: ['b'] });
  writeFileSync(damaged.path, damaged.text.replace('"goal"', 'goal'));
  const before = contentsOf(shared);
  const { histories, problems } = await readStored(engine(), {
    folders: [shared, `${shared}/`, other, 'relative', ''],
  });
  expect(histories.map(({ groups }) => names(groups))).toEqual([['a']]);
  expect(problems).toEqual([
    expect.stringContaining(`1 log in ${shared} cannot be read, such as ${damaged.id} (line 3`),
    expect.stringContaining(`${other} could not be read (no operations folder is there)`),
    expect.stringContaining('relative could not be read (it is not a full path)'),
  ]);
  expect(contentsOf(shared)).toEqual(before);
});

it('shows the newest of a long history at once, and more as it is indexed', async () => {
  const { shared, engine } = homes();
  const cluster = 'kube:prod';
  for (let n = 0; n < 2100; n++) store(shared, { cluster, registered: EPOCH + n * 60, names: [`n${n}`] });
  const shown = [];
  const onPartial = ({ facts }) => facts && shown.push(facts.recorded.map(({ name }) => name));
  await readHistoryFirst(
    engine(),
    { cluster, sandbox: false },
    { folders: [shared], reach: false, onPartial },
  );
  expect(shown.map(({ length }) => length)).toEqual([250, 1750, 2100]);
  expect(shown[0]).toContain('n2099');
});
