import { describe, expect, it } from 'vitest';
import { formatDuration, parseDuration } from '../../../src/core/time/duration';
import { elapsed } from '../../../src/core/time/elapsed';
import { at } from '../../support/events';

describe('elapsed', () => {
  const later = (overrides) => elapsed(at(0), at(600, overrides));

  it('ignores a step of the wall clock', () => {
    expect(later({ wall: at(4200).wall })).toEqual({ low: 600, best: 600, high: 600 });
  });

  it('bridges sleep and a restart by the wall clock', () => {
    expect(later({ mono: at(5).mono }).best).toBe(600);
    expect(later({ process: 'second', mono: 0.2 }).best).toBe(600);
  });

  it('bridges a reboot by the wall clock', () => {
    expect(later({ process: 'second', mono: 0.2, uptime: 30.5 }).best).toBe(600);
  });

  it('covers both readings when a restart hides whether the clock was stepped', () => {
    const span = later({ process: 'second', mono: 0.2, wall: at(900).wall });
    expect(span.low).toBeLessThanOrEqual(600);
    expect(span.high).toBeGreaterThanOrEqual(900);
  });
});

describe('durations', () => {
  it.each([90, '90', '90s', '1m30s', ' 1m 30s ', '1.5m', '1.5MIN', '90000ms'])(
    'reads %j as 90 seconds',
    (text) => {
      expect(parseDuration(text)).toBe(90);
    },
  );

  it.each(['', 'soon', '-5', '1m30', '5 parsecs', '1e3', '999d'])('refuses %j, naming the input', (text) => {
    expect(() => parseDuration(text, 'The timeout')).toThrow(
      /^The timeout ".*" is (not a duration|too long)/,
    );
  });

  it('writes them at the precision that a person reads', () => {
    expect([0.04, 13.27, 125, 180, 4320].map(formatDuration)).toEqual([
      '0.04 s',
      '13.3 s',
      '2 min 5 s',
      '3 min',
      '1 h 12 min',
    ]);
  });
});
