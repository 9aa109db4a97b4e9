import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { median } from 'simple-statistics';
import { startSandbox } from '../../src/sandbox/index';
import { missingForEditor } from '../editor/support/editor';
import { ms } from './figures';
import { SETTLE_SECONDS, spread, startProbedEditor, unmeasured } from './probed-editor';

const WINDOWS = 7;
const IDLE_SECONDS = 10;

/** Text that only the SDKs, zod and the engine hold. */
const HEAVY = /azsdk-js|google-gax|KubeConfig|ZodError|is not a cluster reference/;

async function activation(editor, component, window) {
  const probe = await editor.nextProbe();
  if (component === 'editor-oldest') await probe.ask('forgetRequiringModules');
  await sleep(SETTLE_SECONDS * 1000);
  const seconds = await probe.profiled(`activation-${component}-${window}`, () => probe.ask('activate'));
  await sleep(1000);
  const urls = await probe.ask('scripts');
  if (urls.length === 0) throw new Error('The probe saw none of the files of Poolwatch.');
  const code = urls.map((url) => readFileSync(url.startsWith('file:') ? new URL(url) : url, 'utf8')).join('');
  return { ...seconds, bytes: code.length, heavy: HEAVY.test(code), host: await probe.ask('host') };
}

/** From the call of `activate()` on the extension until it resolves, each time in a new extension host. */
export async function activationFigure(component) {
  const lacking = unmeasured(`Activation in ${component}`, missingForEditor(component));
  if (lacking) return lacking;
  const sandbox = await startSandbox();
  let editor;
  try {
    editor = await startProbedEditor(sandbox, { component });
    const windows = [];
    while (windows.length < WINDOWS) {
      if (windows.length > 0) await editor.reload();
      windows.push(await activation(editor, component, windows.length));
    }
    await sleep(IDLE_SECONDS * 1000);
    const { requests } = sandbox.log.counts;
    const seconds = windows.map(({ wall }) => wall);
    const heavy = windows.some((each) => each.heavy);
    const [{ bytes, host }] = windows;
    return {
      what: `Activation in ${host}`,
      target: 'under 50 ms, no SDK, no request',
      measured: `${spread(seconds)}; the host's own work, median ${ms(median(windows.map(({ work }) => work)))}; ${Math.round(bytes / 1000)} kB of code, ${heavy ? 'an' : 'no'} SDK; ${requests} requests in ${IDLE_SECONDS} idle seconds`,
      met: median(seconds) < 0.05 && !heavy && requests === 0,
    };
  } finally {
    await editor?.stop();
    await sandbox.stop();
  }
}
