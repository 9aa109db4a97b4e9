import tls from 'node:tls';
import { invalid } from '../core/errors';
import type { NetworkHost } from './proxy-route';
import { readTextFile } from './text-file';

async function readCertificates(path: string): Promise<string> {
  const text = await readTextFile(path, 'The CA file');
  if (text.includes('-----BEGIN CERTIFICATE-----')) return text;
  throw invalid(`The CA file ${path} holds no PEM certificate. Export it in PEM (Base64) form.`);
}

async function bundle(files: string[], nodeExtra: string | undefined): Promise<string> {
  // Naming any CA turns off Node's own and NODE_EXTRA_CA_CERTS, so both are named again.
  const inherited = nodeExtra ? await readCertificates(nodeExtra).catch(() => '') : '';
  const system = (tls as { getCACertificates?: (store: string) => string[] }).getCACertificates?.('system');
  const extra = await Promise.all(files.map(readCertificates));
  return [...tls.rootCertificates, ...(system ?? []), inherited, ...extra].join('\n');
}

/** Gives the CAs to trust as PEM. Unless `always`, that is undefined while the settings add none to the default ones. */
export function trustedCas(host: NetworkHost): (always: boolean) => Promise<string | undefined> {
  let last: { files: string; pem: string } | undefined;
  return async (always) => {
    const files = host.settings().extraCaFiles.filter(Boolean);
    if (files.length === 0 && !always) return undefined;
    if (last?.files !== files.join('\n')) {
      last = { files: files.join('\n'), pem: await bundle(files, host.env.NODE_EXTRA_CA_CERTS) };
    }
    return last.pem;
  };
}
