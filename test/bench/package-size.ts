import { execFileSync } from 'node:child_process';
import { statSync } from 'node:fs';
import { median } from 'simple-statistics';
import { megabytes, ms } from './figures';

/** Reading extra CAs slows every start of Node alike, which would flatter the ratio. */
const env = { ...process.env, NODE_EXTRA_CA_CERTS: '' };

function startSeconds(args) {
  const start = performance.now();
  execFileSync(process.execPath, args, { stdio: 'ignore', env });
  return (performance.now() - start) / 1000;
}

export async function run() {
  const { size } = statSync('poolwatch.vsix');
  const pairs = Array.from({ length: 41 }, () => [
    startSeconds(['-e', '']),
    startSeconds(['dist/poolwatch.js', '--help']),
  ]);
  const [bare, help] = [0, 1].map((side) => median(pairs.map((pair) => pair[side])));
  return [
    { what: 'The .vsix', target: 'under 3 MB', measured: megabytes(size), met: size < 3e6 },
    {
      what: 'poolwatch --help',
      target: 'within twice a bare Node start',
      measured: `${ms(help)}, ${(help / bare).toFixed(2)} times Node's ${ms(bare)}`,
      met: help <= 2 * bare,
    },
  ];
}
