import { readFileSync } from 'node:fs';
import { uniformFloat64 } from 'pure-rand/distribution/uniformFloat64';
import { mersenne } from 'pure-rand/generator/mersenne';
import { median } from 'simple-statistics';
import { describe, expect, it } from 'vitest';
import { compare } from '../../../src/core/analysis/compare';
import { recordOf } from './fixtures';

const TRIALS = 1000;
const USUAL_SECONDS = 75;
const record = recordOf();

function normal(uniform) {
  return Math.sqrt(-2 * Math.log(1 - uniform())) * Math.cos(2 * Math.PI * uniform());
}

const NOISES = {
  normal: (uniform) => 1 + 0.1 * normal(uniform),
  'log-normal': (uniform) => Math.exp(0.1 * normal(uniform)),
  outliers: (uniform) => (1 + 0.1 * normal(uniform)) * (uniform() < 0.1 ? 2 + uniform() : 1),
  wide: (uniform) => Math.exp(0.4 * normal(uniform)),
};

/** Seeded comparisons of one clock. `polls` is how often each side was asked, in seconds. */
function simulate({
  noise = 'normal',
  polls = [0.1, 0.1],
  slowdown = 1,
  n = 10,
  threshold = 0.1,
  candidate = {},
}) {
  const random = mersenne(7);
  const uniform = () => uniformFloat64(random);
  const side = (usual, poll, own) => ({
    label: 'side',
    records: Array.from({ length: own.n }, (_, id) => {
      const seconds =
        Math.ceil((usual * NOISES[own.noise](uniform) * (id < own.slow ? own.by : 1)) / poll) * poll;
      const nodes = { state: 'done', seconds, low: seconds - poll, high: seconds };
      return { ...record, id: String(id), controlPlane: { state: 'not-applicable' }, nodes };
    }),
  });
  const trial = () =>
    compare(
      side(USUAL_SECONDS, polls[0], { n, noise }),
      side(USUAL_SECONDS * slowdown, polls[1], { n, noise, ...candidate }),
      threshold,
    );
  return Array.from({ length: TRIALS }, () => trial().comparisons[0]);
}

const simulated = new Map();
function trials(options) {
  const key = JSON.stringify({ noise: 'normal', n: 10, threshold: 0.1, ...options });
  if (!simulated.has(key)) simulated.set(key, simulate(options));
  return simulated.get(key);
}

const called = (wanted, comparisons) => comparisons.filter(({ verdict }) => verdict === wanted).length;
const covering = (truth, comparisons) =>
  comparisons.filter(({ low, high }) => low <= truth && truth <= high).length;

describe('with ten samples a side and 10% noise', () => {
  // 935 is two standard errors of 1,000 trials below 950.
  it.each([
    { noise: 'normal' },
    { noise: 'log-normal', n: 5 },
    { noise: 'outliers' },
    { polls: [30, 30] },
    { polls: [30, 0.1] },
    { noise: 'log-normal', n: 30, candidate: { noise: 'wide', n: 10 } },
  ])('the interval holds the truth 95 times in 100: %j', (options) => {
    expect(covering(1.4, trials({ ...options, slowdown: 1.4 }))).toBeGreaterThanOrEqual(935);
  });

  it('with one outlier in ten, a 40% slowdown is found in at least 80%', () => {
    expect(called('slower', trials({ noise: 'outliers', slowdown: 1.4 }))).toBeGreaterThanOrEqual(800);
  });

  it.each([
    { n: 10, threshold: 0.1, candidate: { slow: 1, by: 2.5 } },
    { n: 10, threshold: 0.2, candidate: { slow: 2, by: 2 } },
    { n: 30, threshold: 0.2, candidate: { slow: 3, by: 2.5 } },
    { n: 30, threshold: 0.1, candidate: { slow: 1, by: 3 } },
  ])('a grown tail never passes: %j', (options) => {
    const all = trials(options);
    expect(called('same', all) + called('faster', all)).toBe(0);
  });

  it('equal distributions are called slower in at most 5% of trials, even with no threshold', () => {
    expect(called('slower', trials({}))).toBeLessThanOrEqual(5);
    expect(called('slower', trials({ threshold: 0 }))).toBeLessThanOrEqual(50);
  });

  it('a 40% slowdown is found in at least 90%', () => {
    expect(called('slower', trials({ slowdown: 1.4 }))).toBeGreaterThanOrEqual(900);
  });

  it('the repetitions that an inconclusive comparison asks for do settle it', () => {
    const open = trials({}).filter(({ verdict }) => verdict === 'inconclusive');
    const n = Math.round(median(open.map(({ repetitionsNeeded }) => repetitionsNeeded)));
    expect(open[0].reason).toContain(`about ${open[0].repetitionsNeeded} repetitions a side`);
    expect(called('same', trials({ n }))).toBeGreaterThan(850);
    expect(called('same', trials({ n: Math.round(n * 0.7) }))).toBeLessThan(850);
  });

  it("no repetitions are asked for where one side's polling would keep it open anyway", () => {
    const reasons = new Set(trials({ polls: [0.1, 30] }).map(({ reason }) => reason));
    expect([...reasons]).toEqual([expect.stringContaining('too coarsely')]);
  });
});

describe('the figures in docs/scenarios.md', () => {
  const page = readFileSync('docs/scenarios.md', 'utf8').trimEnd();
  /** The rows of the table whose first heading is `title`. */
  const tableOf = (title) =>
    page
      .split(/\r?\n\r?\n/)
      .find((block) => block.startsWith(`| ${title} `))
      .split(/\r?\n/)
      .map((line) =>
        line
          .split('|')
          .slice(1, -1)
          .map((cell) => cell.trim()),
      );
  const percent = (count) => `${(count * 100) / TRIALS}%`;
  const SAMPLES = {
    Normal: { noise: 'normal' },
    'Log-normal': { noise: 'log-normal' },
    'One in ten takes 2 to 3 times as long': { noise: 'outliers' },
    'Both sides polled every 10 s': { polls: [10, 10] },
    'Both polled every 30 s': { polls: [30, 30] },
    'Only the candidate polled every 30 s': { polls: [0.1, 30] },
  };

  it.each(tableOf('Samples').slice(2))('for the samples: %s', (name, ...figures) => {
    const [equal, slowed] = [trials(SAMPLES[name]), trials({ ...SAMPLES[name], slowdown: 1.4 })];
    const measured = [
      covering(1.4, slowed),
      called('slower', slowed),
      called('slower', equal),
      called('same', equal),
    ];
    expect(measured.map(percent)).toEqual(figures);
  });

  const [[, ...sizes], , ...thresholds] = tableOf('Threshold');
  it.each(thresholds)('for passing a threshold of %s', (name, ...figures) => {
    const passes = (size) => called('same', trials({ n: parseInt(size), threshold: parseInt(name) / 100 }));
    expect(sizes.map(passes).map(percent)).toEqual(figures);
  });
});
