import { resolve } from 'node:path';
import spawn from 'cross-spawn';
import { z } from 'zod';
import { PoolwatchError } from '../../core/errors';
import { withTimeout } from '../../core/time/waiting';
import type { Host } from '../../network/host';
import { errorCodeOf } from '../../network/text-file';
import type { ExecPlugin } from './kubeconfig';

const PLUGIN_SECONDS = 30;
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
  });
}

/** The end of what a plugin complained of, without anything long enough to be a secret. */
function complaintOf(stderr: string): string {
  const said = stderr
    .replace(/[\w+/=.~-]{40,}/g, '…')
    .replace(/[\s\p{Cc}]+/gu, ' ')
    .trim();
  return said ? ` It said: ${said.slice(-300)}` : '';
}

function environmentOf(host: Host, { plugin, cluster }: PluginCall) {
  const info = {
    apiVersion: plugin.apiVersion ?? 'client.authentication.k8s.io/v1',
    kind: 'ExecCredential',
    spec: { interactive: false, ...(plugin.provideClusterInfo ? { cluster } : {}) },
  };
  const own = Object.fromEntries((plugin.env ?? []).map(({ name, value }) => [name, value]));
  return { ...host.env, ...own, KUBERNETES_EXEC_INFO: JSON.stringify(info) };
}

/** The library's own runner has no timeout, cannot be stopped, and does not start a `.cmd` on Windows. */
export async function runExecPlugin(host: Host, call: PluginCall): Promise<ExecCredential> {
  const { plugin, folder } = call;
  const output = { stdout: '', stderr: '' };
  const tryIt = 'Run kubectl with this context in a terminal to sign in.';
  const timeoutError = () =>
    failure(plugin, `gave no answer within ${PLUGIN_SECONDS} s. ${tryIt}${complaintOf(output.stderr)}`);

  const run = (signal: AbortSignal) =>
    new Promise<void>((done, fail) => {
      const command = /[/\\]/.test(plugin.command) ? resolve(folder, plugin.command) : plugin.command;
      const child = spawn(command, plugin.args ?? [], {
        env: environmentOf(host, call),
        stdio: ['ignore', 'pipe', 'pipe'],
        windowsHide: true,
        signal,
        killSignal: 'SIGKILL',
      });
      for (const name of ['stdout', 'stderr'] as const) {
        child[name]?.setEncoding('utf8').on('data', (chunk: string) => {
          if (output[name].length < LONGEST_OUTPUT) output[name] += chunk;
        });
        // A child of the plugin may outlive it and hold the pipe open.
        signal.addEventListener('abort', () => child[name]?.destroy());
      }
      child.on('error', (error) => {
        const hint = plugin.installHint?.trim().split('\n')[0] ?? 'Install it, or put it on PATH.';
        fail(failure(plugin, `could not be started (${errorCodeOf(error)}). ${hint}`));
      });
      child.on('close', (code) =>
        code === 0 ? done() : fail(failure(plugin, `failed. ${tryIt}${complaintOf(output.stderr)}`)),
      );
    });
  await withTimeout(host.clock, { seconds: PLUGIN_SECONDS, timeoutError }, run);
  try {
    return credentialSchema.parse(JSON.parse(output.stdout.trim())).status;
  } catch {
    throw failure(plugin, `printed no credential. ${tryIt}`);
  }
}
