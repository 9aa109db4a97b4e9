import { expect, it } from 'vitest';
import { recorderLog } from '../../../src/cli/views/recorder-log';
import { titleOf } from '../../../src/present/title';
import { verdictOf } from '../../../src/present/verdict';
import { recordOf } from '../scenarios/fixtures';

it('names a change once, and before its verdict, though it was over when it was found', async () => {
  const record = recordOf();
  const lines = [];
  const view = Promise.resolve({ record });
  const log = recorderLog({ note: (line) => lines.push(line), warn() {} }, { view: () => view });
  log.started('c', { id: record.id });
  log.ended('c', record);
  await view;
  expect(lines).toEqual([titleOf(record), verdictOf(record)].map((text) => `${record.id}  c  ${text}`));
});
