import { describe, expect, it, vi } from 'vitest';
import { parseArguments } from '../../../src/cli/program';
import { settingsFrom } from '../../../src/app/settings';
import { assignment, count, fraction, moment } from '../../../src/app/input';

vi.mock('../../../src/cli/commands/change', () => ({
  change: (_context, cluster, change, options) => ({ cluster, change, options }),
}));

const parse = (line) => parseArguments(line.split(' '));
const asked = (line) => parse(line).action(undefined);

describe('flags', () => {
  it('takes global flags before and after the command', () => {
    const flags = { json: true, yes: true, timeout: 90, readyWhen: ['resource:a', 'resource:b'] };
    const global = '--json -y --timeout 1m30s --ready-when resource:a --ready-when resource:b';
    expect(parse(`${global} scale c p --count 3`).flags).toEqual(flags);
    expect(parse(`scale c p --count 3 ${global}`).flags).toEqual(flags);
  });

  it('leaves the flags of a recorded command to that command', () => {
    expect(parse('record c -- terraform apply --json --yes').flags).toEqual({});
  });

  it('turns every flag of create into its option, --version too', async () => {
    const { change } = await asked(
      'create c p --count 2 --size S --zones 1,2 --zones 3 --spot --os-sku AzureLinux --disk 64 --max-pods 30 ' +
        '--label a=b --label c=d=e --taint k=v:NoSchedule --tag t= --min 1 --max 4 --version 1.33 --like q --set x.y=true',
    );
    expect(change).toStrictEqual({
      ...{ action: 'create', pool: 'p', count: 2, size: 'S', zones: ['1', '2', '3'], spot: true },
      ...{ osSku: 'AzureLinux', diskGiB: 64, maxPods: 30, version: '1.33', like: 'q' },
      labels: { a: 'b', c: 'd=e' },
      taints: ['k=v:NoSchedule'],
      tags: { t: '' },
      autoscale: { min: 1, max: 4 },
      set: { 'x.y': true },
    });
  });

  it.each([
    [
      'create c p --sizes A=2,B=0',
      {
        change: {
          sizes: [
            { size: 'A', count: 2 },
            { size: 'B', count: 0 },
          ],
        },
      },
    ],
    [
      'scale c p --count 9 --step 2 --pause 0',
      { change: { count: 9 }, options: { step: 2, pauseSeconds: 0 } },
    ],
    ['upgrade c p --image --max-surge 33%', { change: { action: 'upgrade', image: true, maxSurge: '33%' } }],
    ['autoscale c p --off', { change: { bounds: null } }],
    ['autoscale c p --min 0 --max 2 --size S', { change: { bounds: { min: 0, max: 2 }, size: 'S' } }],
    ['remove-machines c p m1 m2', { change: { machines: ['m1', 'm2'] } }],
  ])('reads %s', async (line, expected) => {
    expect(await asked(line)).toMatchObject(expected);
  });

  it.each([
    ['scael c p', /Did you mean scale/],
    ['scale c p --cuont 3', /Did you mean --count/],
    ['scale c p --count 3 --dryrun', /Did you mean --dry-run/],
    ['scale c p', /Add --count/],
    ['scale c p extra --count 3', /too many arguments/],
    ['scale c p --count -1', /whole number/],
    ['scale c p --count 3 --step 0', /1 or more/],
    ['scale c p --count 3 --pause 5s', /Add --step/],
    ['scale c p --count 3 --timeout 0', /above zero/],
    ['create c p --min 1', /both --min and --max/],
    ['create c p --sizes A=1 --count 1', /cannot be used with/],
    ['create c p --label nonsense', /KEY=VALUE/],
    ['autoscale c p', /--off/],
    ['upgrade c p --to 1.33 --image', /cannot be used with/],
    ['record c --for 1m -- terraform apply', /not both/],
    ['prune --before 6m --yes', /m means minutes/],
    ['export id --format pdf', /one of json/],
  ])('refuses %s', (line, message) => {
    expect(() => parse(line)).toThrow(message);
  });
});

describe('values', () => {
  it.each(['3.5', '1e2', '0x10', '', ' ', ' 3', '+3', '3x', 'NaN', '٣', '9'.repeat(20)])(
    'refuses the count "%s"',
    (text) => {
      expect(() => count(text, '--count')).toThrow(/--count takes a whole number/);
    },
  );

  it('reads a threshold only where it cannot be misread', () => {
    expect(['10%', '0.25', '150%'].map((text) => fraction(text, 'x'))).toEqual([0.1, 0.25, 1.5]);
    expect(() => fraction('10', '--threshold')).toThrow(/10%/);
  });

  it('reads --set as JSON where it can, and refuses broken JSON', () => {
    expect(['a=1', 'a="1"', 'a=Delete', 'a=["x"]'].map((text) => assignment(text, 'x')[1])).toEqual([
      1,
      '1',
      'Delete',
      ['x'],
    ]);
    expect(() => assignment('a={b:1}', '--set')).toThrow(/valid JSON/);
  });

  it('reads dates as UTC, with an end date including its day', () => {
    expect(moment('start')('2026-01-05', 'x')).toBe(Date.UTC(2026, 0, 5) / 1000);
    expect(moment('end')('2026-01-05', 'x')).toBe(Date.UTC(2026, 0, 6) / 1000);
    expect(moment('end')('2026-01-05T10:00+02:00', 'x')).toBe(Date.UTC(2026, 0, 5, 8) / 1000);
    expect(moment('start')('30d', 'x')).toBeCloseTo(Date.now() / 1000 - 30 * 86_400, -2);
    for (const text of ['2026-02-30', '2026-13-01', 'yesterday', '5', '']) {
      expect(() => moment('start')(text, '--since')).toThrow(/--since takes a date/);
    }
  });
});

describe('settings', () => {
  it('lets a flag outrank its variable, but never lift a read-only pattern', () => {
    const env = {
      POOLWATCH_POLL: '5s',
      POOLWATCH_READ_ONLY: '*prod*, live',
      POOLWATCH_AZURE_CLOUD: 'azurechinacloud',
    };
    expect(settingsFrom({ pollSeconds: 1, readOnlyClusters: ['x'] }, env)).toMatchObject({
      pollSeconds: 1,
      readOnlyClusters: ['*prod*', 'live', 'x'],
      azureCloud: 'AzureChinaCloud',
    });
  });

  it('allows a managed identity only when asked in so many words', () => {
    const allowed = (value) => settingsFrom({}, { POOLWATCH_MANAGED_IDENTITY: value }).managedIdentity;
    expect([undefined, '', '0', 'false', 'true'].map(allowed)).toEqual([false, false, false, false, true]);
    expect(() => allowed('maybe')).toThrow(/POOLWATCH_MANAGED_IDENTITY takes true or false/);
  });
});
