import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { build } from 'esbuild';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { z } from 'zod';
import { openDocuments } from '../../../src/store/documents';
import { FileLogWriter } from '../../../src/store/log-writer';
import { openOperationJournal } from '../../../src/store/operation-journal';
import { ended, intent, started } from '../../support/events';

const { id } = intent();

function setUp() {
  const home = mkdtempSync(join(tmpdir(), 'poolwatch-journal-'));
  onTestFinished(() => rmSync(home, { recursive: true }));
  const warnings = [];
  const reopen = () => openOperationJournal(home, (line) => warnings.push(line));
  return { home, warnings, reopen, journal: reopen(), path: join(home, 'operations', `${id}.ndjson`) };
}

async function withLog(state = 'unfinished') {
  const context = setUp();
  const writer = await context.journal.create(intent());
  for (const event of started()) writer.append(event);
  await writer.close(state);
  return context;
}

async function headerIds(journal) {
  const ids = [];
  for await (const header of journal.headers()) ids.push(header.id);
  return ids;
}

it('reads back what was written, versioned from its first byte', async () => {
  const { reopen, path } = await withLog('finished');
  expect(await reopen().read(id)).toEqual({ header: intent(), events: started(), live: false });
  expect(readFileSync(path, 'utf8')).toMatch(/^\{"format":1,/);
  expect(await reopen().unfinished()).toEqual([]);
});

it('reads a file that an editor saved with a BOM, CRLF and blank lines', async () => {
  const { reopen, path } = await withLog();
  writeFileSync(path, `\uFEFF${readFileSync(path, 'utf8').replaceAll('\n', '\r\n\r\n')}`);
  expect((await reopen().read(id)).events).toEqual(started());
});

it('never overwrites a log, and keeps an id out of paths', async () => {
  const { journal } = await withLog('finished');
  await expect(journal.create(intent())).rejects.toMatchObject({ kind: 'invalid' });
  expect((await journal.read(id)).events).toHaveLength(5);
  await expect(journal.read(`../operations/${id}`)).rejects.toMatchObject({ kind: 'not-found' });
});

it('ignores a torn last line, and writes on after it', async () => {
  const { journal, path } = await withLog();
  appendFileSync(path, '{"type":"poll');
  const { log, writer } = await journal.take(id);
  expect(log.events).toEqual(started());
  writer.append(ended(9));
  await writer.close('finished');
  expect((await journal.read(id)).events).toEqual([...started(), ended(9)]);
});

it('sets a damaged file aside whole, and names it', async () => {
  const { home, journal, path, warnings } = await withLog();
  const damaged = readFileSync(path, 'utf8').replace('"goal"', '\0\0\0');
  writeFileSync(path, damaged);
  await expect(journal.read(id)).rejects.toThrow('line 3 cannot be read');
  const folder = join(home, 'operations', 'damaged');
  const [kept] = readdirSync(folder);
  expect(readFileSync(join(folder, kept), 'utf8')).toBe(damaged);
  expect(warnings).toEqual([expect.stringContaining(kept)]);
  expect(await journal.unfinished()).toEqual([]);
});

it('leaves a log from a newer version untouched, and lists the rest', async () => {
  const { journal, reopen, path, warnings } = await withLog();
  await (await journal.create(intent({ id: 'other' }))).close('finished');
  const newer = '{"format":2,"anything":true}\n{"torn';
  writeFileSync(path, newer);
  expect(await headerIds(reopen())).toEqual(['other']);
  await expect(reopen().take(id)).rejects.toThrow('newer Poolwatch');
  expect(readFileSync(path, 'utf8')).toBe(newer);
  expect(warnings[0]).toContain('Update Poolwatch');
});

it.runIf(process.platform === 'linux')(
  'says that the disk is full, and keeps the log unfinished',
  async () => {
    const release = vi.fn();
    const writer = new FileLogWriter('journal', await open('/dev/full', 'a'), { release });
    writer.append(ended(1));
    await expect(writer.flush()).rejects.toThrow('is full. Free some space');
    await expect(writer.close('finished')).rejects.toMatchObject({ kind: 'storage' });
    expect(release).toHaveBeenCalledWith('unfinished');
  },
);

describe('among processes', () => {
  /** Starts processes that each try to take the log, and then stay alive. */
  async function contenders(home, count) {
    const outfile = join(home, 'taker.cjs');
    const contents = `require('./src/store/operation-journal').openOperationJournal(process.argv[2], () => {})
      .take('${id}').then((taken) => { globalThis.held = taken; console.log(Boolean(taken)); process.stdin.resume(); });`;
    await build({ stdin: { contents, resolveDir: process.cwd() }, bundle: true, platform: 'node', outfile });
    const children = Array.from({ length: count }, () => spawn(process.execPath, [outfile, home]));
    onTestFinished(() => children.forEach((child) => child.kill('SIGKILL')));
    const answers = await Promise.all(children.map((child) => once(child.stdout, 'data')));
    return children.filter((_, index) => String(answers[index]).trim() === 'true');
  }

  it('has one writer, even a frozen one, until it dies', async () => {
    const { home, journal } = await withLog();
    const changed = [];
    onTestFinished(journal.watch((changedId) => changed.push(changedId)));
    const winners = await contenders(home, 3);
    expect(winners).toHaveLength(1);
    await vi.waitFor(() => expect(changed).toContain(id));

    if (process.platform !== 'win32') winners[0].kill('SIGSTOP');
    expect(await journal.take(id)).toBeNull();
    expect(await journal.unfinished()).toEqual([{ id, live: true }]);

    winners[0].kill('SIGKILL');
    await once(winners[0], 'exit');
    expect(await journal.unfinished()).toEqual([{ id, live: false }]);
    const taken = await journal.take(id);
    expect(taken.log.events).toEqual(started());
    await taken.writer.close('finished');
  });
});

it('replaces a document whole, and sets a damaged one aside', async () => {
  const { home, warnings } = setUp();
  const documents = openDocuments(home, (line) => warnings.push(line));
  await documents.put('health', '../a/b', 1);
  await documents.put('health', '../a/b', 2);
  expect(await documents.get('health', '../a/b', z.number())).toBe(2);
  writeFileSync(join(home, 'health', readdirSync(join(home, 'health'))[0]), '{');
  expect(await documents.get('health', '../a/b', z.number())).toBeUndefined();
  expect(warnings).toEqual([expect.stringContaining('set aside')]);
});
