import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect } from 'vitest';
import { freePorts } from '../../support/apiserver';
import { findProgram, missing } from '../../support/needs';
import { until } from './cluster';

export const missingTinyproxy = missing.program(
  'tinyproxy',
  'tinyproxy',
  "install your system's tinyproxy package",
);

/** A real proxy on loopback that wants a password. `tunnels` counts the CONNECT requests that it has had. */
export async function startTinyproxy() {
  const folder = await mkdtemp(join(tmpdir(), 'poolwatch-proxy-'));
  const [config, logFile] = [join(folder, 'config'), join(folder, 'log')];
  const [port] = await freePorts(1);
  const lines = [
    `Port ${port}`,
    'Listen 127.0.0.1',
    'Timeout 60',
    'BasicAuth user secret',
    'LogLevel Info',
    `LogFile "${logFile}"`,
  ];
  await writeFile(config, `${lines.join('\n')}\n`);
  const child = spawn(findProgram('tinyproxy'), ['-d', '-c', config], { stdio: 'ignore' });
  const closed = once(child, 'close');
  const log = () => readFile(logFile, 'utf8');
  await until(async () => expect(await log()).toContain('Accepting connections'));
  return {
    url: `http://user:secret@127.0.0.1:${port}`,
    tunnels: async () => (await log()).match(/: CONNECT /g)?.length ?? 0,
    async stop() {
      child.kill('SIGKILL');
      await closed;
      await rm(folder, { recursive: true });
    },
  };
}
