import { expect, it, vi } from 'vitest';
import { parseArguments } from '../../../src/cli/program';

function globalFlagsIn(command) {
  let text = '';
  const write = vi.spyOn(process.stdout, 'write').mockImplementation((part) => Boolean((text += part)));
  parseArguments(['help', command]);
  write.mockRestore();
  return /Global Options:\n(.*?)\n\n/s.exec(text)[1].match(/(?<=^ {2}(-\w, )?)--[\w-]+/gm);
}

it('lists only the global flags that a command heeds', () => {
  expect(globalFlagsIn('compare')).toEqual(['--json', '--verbose']);
  expect(globalFlagsIn('export')).toEqual(['--json', '--dry-run', '--verbose']);
  expect(globalFlagsIn('clusters').filter((flag) => /azure|vm/.test(flag))).toEqual(['--azure-cloud']);
  expect(globalFlagsIn('attach')).not.toContain('--dry-run');
  expect(globalFlagsIn('scale')).toEqual(expect.arrayContaining(['--yes', '--timeout', '--read-only']));
});

it('takes the others all the same', () => {
  const { flags } = parseArguments(['compare', 'a', 'b', '--yes', '--timeout', '5m', '--sandbox']);
  expect(flags).toMatchObject({ yes: true, timeout: 300, sandbox: true });
});
