import { once } from 'node:events';
import { resolve } from 'node:path';
import { finished } from 'node:stream/promises';
import { isatty } from 'node:tty';
import { stripVTControlCharacters } from 'node:util';
import { z } from 'zod';
import { PoolwatchError } from '../../core/errors';
import type { Host } from '../../network/host';
import { isInstalled } from '../../network/installed';
import type { ExecPlugin } from './kubeconfig';

/** A silent plugin may be waiting for a browser, and a device code lasts a quarter of an hour. */
const LIMIT_SECONDS = { silent: 120, prompting: 900 };
const NOTICE_SECONDS = 10;
const LONGEST_PROMPT = 2000;
const LONGEST_OUTPUT = 2 ** 20;

const text = z.string().nullish();
const credentialSchema = z.object({
  status: z
    .object({ token: text, clientCertificateData: text, clientKeyData: text, expirationTimestamp: text })
    .refine((status) => status.token ?? status.clientCertificateData),
});

export type ExecCredential = z.infer<typeof credentialSchema>['status'];

export interface PluginCall {
  plugin: ExecPlugin;
  /** The kubeconfig's folder, from which a relative command starts. */
  folder: string;
  /** What a plugin that asks for it is told of the cluster. */
  cluster: Record<string, unknown>;
}

function failure({ command }: ExecPlugin, what: string): PoolwatchError {
  return new PoolwatchError('sign-in', `The kubeconfig's sign-in program ${command} ${what}`, {
    code: 'ExecPluginFailed',
    fix: `Make ${command} work in a terminal: "kubectl get nodes" with this context runs it the same way.`,
  });
}

/** The end of what a plugin said, without anything long enough to be a secret. An address to sign in at stays. */
function withoutSecrets(said: string, length: number, keepAddresses = false): string {
  return stripVTControlCharacters(said)
    .split(/[\s\p{Cc}]+/u)
    .map((word) => (keepAddresses && /https?:\/\//.test(word) ? word : word.replace(/[\w+/=.~-]{40,}/g, '…')))
    .join(' ')
    .trim()
    .slice(-length);
}

function complaintOf(stderr: string): string {
  const said = withoutSecrets(stderr, 300);
  return said ? ` It said: ${said}` : '';
}

/** Resolves to what it printed, or null if it failed. */
async function run(
  host: Host,
  { plugin, folder, cluster }: PluginCall,
  output: { stderr: string },
  cancelSignal: AbortSignal,
) {
  const interactive = plugin.interactiveMode !== 'Never' && isatty(0);
  const info = {
    apiVersion: plugin.apiVersion ?? 'client.authentication.k8s.io/v1',
    kind: 'ExecCredential',
    spec: { interactive, ...(plugin.provideClusterInfo ? { cluster } : {}) },
  };
  const own = Object.fromEntries((plugin.env ?? []).map(({ name, value }) => [name, value ?? '']));
  const command = /[/\\]/.test(plugin.command) ? resolve(folder, plugin.command) : plugin.command;
  const env = { ...host.env, ...own, KUBERNETES_EXEC_INFO: JSON.stringify(info) };
  const hint = plugin.installHint?.trim().split('\n')[0] ?? 'Install it, or put it on PATH.';
  const notStarted = (code: string) => failure(plugin, `could not be started (${code}). ${hint}`);
  if (command === plugin.command && !(await isInstalled(command, env))) throw notStarted('ENOENT');
  const { execa } = await import('execa');
  const child = execa(command, plugin.args ?? [], {
    ...{ env, cancelSignal },
    extendEnv: false,
    stdin: interactive ? 'inherit' : 'ignore',
    buffer: { stderr: false },
    maxBuffer: LONGEST_OUTPUT,
    // A plugin may ignore SIGTERM, and must not outlive this process.
    killSignal: 'SIGKILL',
    reject: false,
  });
  child.stderr.setEncoding('utf8').on('data', (chunk: string) => {
    if (output.stderr.length < LONGEST_OUTPUT) output.stderr += chunk;
  });
  // A helper that it leaves running may keep its pipes open.
  const release = () => [child.stdout, child.stderr].forEach((pipe) => pipe.destroy());
  cancelSignal.addEventListener('abort', release);
  void Promise.allSettled([once(child, 'exit'), finished(child.stdout)]).then(() => {
    if (child.exitCode === 0) release();
  });
  const { code, exitCode, stdout } = await child;
  if (code !== undefined && exitCode === undefined) throw notStarted(code);
  return exitCode === 0 ? stdout : null;
}

/** Shows what a plugin says while it runs, such as a device code. Resolves to the seconds after which it is overdue. */
async function attend(host: Host, { command }: ExecPlugin, output: { stderr: string }, signal: AbortSignal) {
  const show = (line: string) => (host.warn ? host.warn(line) : host.log(line));
  let shown = 0;
  for (let seconds = 1; ; seconds++) {
    await host.clock.sleep(1, signal);
    const said = withoutSecrets(output.stderr.slice(shown), LONGEST_PROMPT, true);
    shown = output.stderr.length;
    if (said) show(`The kubeconfig's sign-in program ${command} says: ${said}`);
    else if (shown === 0 && seconds === NOTICE_SECONDS)
      show(`Waiting for the kubeconfig's sign-in program ${command}.`);
    if (seconds >= (shown > 0 ? LIMIT_SECONDS.prompting : LIMIT_SECONDS.silent)) return seconds;
  }
}

export async function runExecPlugin(host: Host, call: PluginCall): Promise<ExecCredential> {
  const { plugin } = call;
  const output = { stderr: '' };
  const tryIt = 'Run kubectl with this context in a terminal to sign in.';
  const ended = new AbortController();
  const printed = await Promise.race([
    run(host, call, output, ended.signal),
    attend(host, plugin, output, ended.signal).then((seconds) => {
      throw failure(
        plugin,
        `gave no answer within ${seconds / 60} min. ${tryIt}${complaintOf(output.stderr)}`,
      );
    }),
  ]).finally(() => ended.abort('finished'));
  if (printed === null) throw failure(plugin, `failed. ${tryIt}${complaintOf(output.stderr)}`);
  try {
    return credentialSchema.parse(JSON.parse(printed.trim())).status;
  } catch {
    throw failure(plugin, `printed no credential. ${tryIt}`);
  }
}
