import { expect, it } from 'vitest';
import { table } from '../../../src/cli/terminal/table';
import { painter } from '../../../src/cli/terminal/text';
import { summarize } from '../../../src/core/analysis/summary';
import { briefOf } from '../../../src/present/brief';
import { waitSpread } from '../../../src/present/pod-wait';
import { unusual } from '../../../src/present/pools';
import { progressText } from '../../../src/present/statuses';
import { distributionsTable, filledColumns, waitsTable } from '../../../src/present/tables';
import { recordOf } from '../scenarios/fixtures';

const summariesOf = (n) =>
  summarize(Array.from({ length: n }, (_, index) => recordOf({ nodes: 70 + index })));
const titles = (content) => filledColumns(content).map(({ title }) => title);

it.each([
  [1, 'n Median'],
  [9, 'n Min Median Mean Max Dev'],
  [10, 'n Min Median Mean p90 Max Dev'],
  [99, 'n Min Median Mean p90 Max Dev'],
  [100, 'n Min Median Mean p90 p99 Max Dev'],
])('gives of %i samples the figures that they carry', (n, figures) => {
  expect(
    titles(distributionsTable(summariesOf(n)))
      .slice(2)
      .join(' '),
  ).toBe(figures);
});

it("gives a p90 of pods' waits from ten up", () => {
  expect([1, 9, 10].map((n) => waitSpread({ n, median: 40, p90: 55, max: 60 }))).toEqual([
    '60.0 s',
    'median 40.0 s, longest 60.0 s',
    'median 40.0 s, p90 55.0 s, longest 60.0 s',
  ]);
});

it('leaves out the columns that have nothing to say', () => {
  expect(titles(waitsTable(summariesOf(3)))).toEqual(['Step', 'Succeeded', 'Accepted']);
  const columns = ['a', 'b', 'c'].map((title) => ({ title, cell: (row) => row[title] }));
  const rows = [
    { a: 0, b: null, c: null },
    { a: 0, b: '', c: 'x' },
  ];
  expect(table(columns, rows, 80).map(painter(false))).toEqual(['A  C', '0  -', '0  x']);
});

it.each([
  ['Succeeded', null],
  ['CREATE_FAILED', 'create failed'],
  ['RECONCILING', 'updating'],
  ['UpgradingNodeImageVersion', 'upgrading node image version'],
])('words the state %s', (state, words) => expect(unusual(state)).toBe(words));

it.each([
  ['InProgress', null],
  ['CREATING', 'GKE: creating'],
  ['RUNNING: 1 of 3 nodes done', 'GKE: 1 of 3 nodes done'],
  ['PENDING: delayed by a disruption budget', 'GKE: pending: delayed by a disruption budget'],
  ['NodeClaims left to remove: 2', 'GKE: NodeClaims left to remove: 2'],
])('words the progress %s', (progress, words) => {
  expect(progressText({ progress, phase: 'timing', cloud: 'GKE' })).toBe(words);
});

it('keeps a notification to one or two short sentences', () => {
  expect(briefOf('Version 1.31.2 is too old. Choose another.')).toBe(
    'Version 1.31.2 is too old. Choose another.',
  );
  expect(briefOf('It failed.\nCheck the quota. Then ask again.')).toBe('It failed. Check the quota.');
  expect(briefOf(`It failed. ${'Very '.repeat(40)}long.`)).toBe('It failed.');
  expect(briefOf('word '.repeat(100))).toBe(`${'word '.repeat(29)}word…`);
});
