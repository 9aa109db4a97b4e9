import { launchBrowser, missingBrowser } from '../../support/browser';
import { missingEditor, startCodeServer } from './code-server';
import { openWorkbench } from './workbench';

export const missingForEditor = (component) => [missingEditor(component), missingBrowser];

/** Points the editor at a sandbox as at any private endpoint, so that it takes it for a real cloud. */
export function reaching({ url, token, caPem, kubeconfig }) {
  return {
    files: { 'sandbox-ca.pem': caPem, '.kube/config': kubeconfig },
    env: {
      POOLWATCH_AZURE_ENDPOINT: url,
      POOLWATCH_AZURE_TOKEN: token,
      POOLWATCH_GKE_ENDPOINT: url,
      POOLWATCH_GKE_TOKEN: token,
      NODE_EXTRA_CA_CERTS: '~/sandbox-ca.pem',
    },
  };
}

/** code-server with the packaged extension, open in a browser. */
export async function startEditor({ window = {}, ...options } = {}) {
  const server = await startCodeServer(options);
  let browser;
  const stop = async () => {
    await browser?.close();
    await server.stop();
  };
  try {
    browser = await launchBrowser();
    return { ...(await openWorkbench(browser, server.url, window)), server, browser, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
