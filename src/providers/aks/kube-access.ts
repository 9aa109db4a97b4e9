import { z } from 'zod';
import type { Caller } from '../../core/calls/caller';
import { signInError } from '../../core/errors';
import type { ClusterRef } from '../../core/pools/cluster';
import type { KubeAccess, TokenSource } from '../../core/pools/kubernetes';
import type { Arm } from '../azure/arm';
import { cloudOf } from '../azure/clouds';
import { TOKEN_VARIABLE } from '../azure/credentials';
import { isOnOrigin } from '../endpoint';
import { aksRequest } from './requests';

/** The application that stands for the API server of every cluster with AKS-managed Entra ID. */
const AKS_SERVER_ID = '6dae42f8-4368-4678-94ff-3960e28e3630';

const credentialsSchema = z.object({ kubeconfigs: z.tuple([z.object({ value: z.string() })], z.unknown()) });

function entraToken(arm: Arm, kubeconfig: string, subscription: string | undefined): TokenSource {
  const serverId = /(?:--server-id|apiserver-id)\W+([0-9a-f]{8}-[0-9a-f-]{27})/i.exec(kubeconfig)?.[1];
  const servers = [...kubeconfig.matchAll(/\bserver"?:\W+([^\s"',]+)/g)].map(([, url = '']) => url);
  return async (options) => {
    const signIn = await arm.credentials.signIn();
    // A ready token has one audience, so it may reach the API server only where that is the same endpoint.
    const { origin } = cloudOf(arm.host);
    if (
      signIn.id === 'variable' &&
      !(servers.length > 0 && servers.every((url) => isOnOrigin(url, origin)))
    ) {
      const cause = `This cluster uses Entra ID, and ${TOKEN_VARIABLE} is only for ${origin}.`;
      throw signInError(cause, 'Set POOLWATCH_KUBE_TOKEN too.');
    }
    return signIn.token(`${serverId ?? AKS_SERVER_ID}/.default`, { subscription }, options);
  };
}

/** The cluster's user credential. Where it would run kubelogin, the token comes from the Azure sign-in instead. */
export async function kubeAccessOf(arm: Arm, calls: Caller, ref: ClusterRef): Promise<KubeAccess> {
  const request = aksRequest(ref, null, '/listClusterUserCredential');
  const { kubeconfigs } = await arm.get(
    calls,
    { ...request, method: 'POST', url: `${request.url}&format=exec` },
    credentialsSchema,
  );
  const text = Buffer.from(kubeconfigs[0].value, 'base64').toString('utf8');
  if (!/(^|[\s{,"])(exec|auth-provider)"?:/.test(text)) return { from: 'kubeconfig', text };
  return { from: 'kubeconfig', text, token: entraToken(arm, text, request.subscription) };
}
