import { on, once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { max, median } from 'simple-statistics';
import { reaching, startEditor } from '../editor/support/editor';
import { ms } from './figures';

const PROBE = {
  manifest: { publisher: 'bench', name: 'probe', activationEvents: ['*'] },
  source: readFileSync(join(import.meta.dirname, 'host-probe.cjs'), 'utf8'),
};

/** Long enough for the editor's own start-up, and within the 10 s for which the probe can hold Poolwatch's back. */
export const SETTLE_SECONDS = 5;

export const spread = (seconds) =>
  `median ${ms(median(seconds))}, max ${ms(max(seconds))}, n = ${seconds.length}`;

/** The figure to give in place of a benchmark whose programs are not installed, or null. */
export function unmeasured(what, reasons) {
  const given = reasons.filter(Boolean).join('; ');
  return given ? { what, measured: `not measured: ${given}`, target: 'see the manual', met: false } : null;
}

function probeOn(socket) {
  const lines = createInterface(socket.on('error', () => {}))[Symbol.asyncIterator]();
  async function ask(question) {
    socket.write(`${question}\n`);
    const line = await lines.next();
    if (line.done) throw new Error('The extension host has ended.');
    const { value, error } = JSON.parse(line.value);
    if (error) throw new Error(error);
    return value;
  }
  return {
    ask,
    /** POOLWATCH_PROFILES names a folder for CPU profiles of the extension host. */
    async profiled(name, work) {
      const folder = process.env.POOLWATCH_PROFILES;
      if (!folder) return work();
      await ask('startProfile');
      try {
        return await work();
      } finally {
        writeFileSync(join(folder, `${name}.cpuprofile`), JSON.stringify(await ask('stopProfile')));
      }
    },
  };
}

/** The packaged extension, pointed at a sandbox. `nextProbe` gives the probe of each extension host that starts. */
export async function startProbedEditor(sandbox, options = {}) {
  const listener = createServer().unref();
  const connections = on(listener, 'connection');
  await once(listener.listen(0, '127.0.0.1'), 'listening');
  const { env, files } = reaching(sandbox);
  const editor = await startEditor({
    env: { ...env, PROBE_PORT: String(listener.address().port) },
    files,
    extensions: [PROBE],
    ...options,
  });
  return { ...editor, nextProbe: async () => probeOn((await connections.next()).value[0]) };
}
