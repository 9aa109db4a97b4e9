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
};

/** Seeded comparisons of one clock. `polls` is how often each side was asked, in seconds. */
function trials({ noise = 'normal', polls = [0.1, 0.1], slowdown = 1, n = 10, threshold = 0.1 }) {
  const random = mersenne(7);
  const uniform = () => uniformFloat64(random);
  const side = (usual, poll) => ({
    label: 'side',
    records: Array.from({ length: n }, (_, id) => {
      const seconds = Math.ceil((usual * NOISES[noise](uniform)) / poll) * poll;
      const nodes = { state: 'done', seconds, low: seconds - poll, high: seconds };
      return { ...record, id: String(id), controlPlane: { state: 'not-applicable' }, nodes };
    }),
  });
  const trial = () =>
    compare(side(USUAL_SECONDS, polls[0]), side(USUAL_SECONDS * slowdown, polls[1]), threshold);
  return Array.from({ length: TRIALS }, () => trial().comparisons[0]);
}

const called = (wanted, comparisons) => comparisons.filter(({ verdict }) => verdict === wanted).length;
const covering = (truth, comparisons) =>
  comparisons.filter(({ low, high }) => low <= truth && truth <= high).length;

describe('with ten samples a side and 10% noise', () => {
  it.each(['normal', 'log-normal'])('the interval of %s samples is a true 95 in 100', (noise) => {
    expect(Math.abs(covering(1.4, trials({ noise, slowdown: 1.4 })) - 950)).toBeLessThan(20);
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
  it.each([
    [{ noise: 'normal' }, [958, 0, 999, 117]],
    [{ noise: 'log-normal' }, [956, 0, 999, 124]],
    [{ noise: 'outliers' }, [983, 0, 460, 14]],
    [{ polls: [10, 10] }, [944, 0, 997, 133]],
    [{ polls: [30, 30] }, [632, 0, 983, 612]],
    [{ polls: [0.1, 30] }, [1000, 0, 480, 0]],
  ])('for %j: covered, falsely slower, slowdown found, same', (options, figures) => {
    const [equal, slowed] = [trials(options), trials({ ...options, slowdown: 1.4 })];
    const measured = [
      covering(1.4, slowed),
      called('slower', equal),
      called('slower', slowed),
      called('same', equal),
    ];
    expect(measured).toEqual(figures);
  });

  it.each([
    [0.1, [13, 117, 686, 900]],
    [0.15, [149, 677, 978, 998]],
    [0.2, [428, 931, 1000, 1000]],
  ])('for passing a threshold of %d with 5, 10, 20 and 30 repetitions', (threshold, figures) => {
    expect([5, 10, 20, 30].map((n) => called('same', trials({ n, threshold })))).toEqual(figures);
  });
});
