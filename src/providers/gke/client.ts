import type * as V1 from '@google-cloud/container/build/src/v1/cluster_manager_client.js';
import type { google } from '@google-cloud/container/build/protos/protos.js';
import { plainHeaders, type GoogleRequest } from './api';

interface Requests {
  listClusters: google.container.v1.IListClustersRequest;
  getCluster: google.container.v1.IGetClusterRequest;
  setLabels: google.container.v1.ISetLabelsRequest;
  getServerConfig: google.container.v1.IGetServerConfigRequest;
  listNodePools: google.container.v1.IListNodePoolsRequest;
  createNodePool: google.container.v1.ICreateNodePoolRequest;
  updateNodePool: google.container.v1.IUpdateNodePoolRequest;
  setNodePoolSize: google.container.v1.ISetNodePoolSizeRequest;
  setNodePoolAutoscaling: google.container.v1.ISetNodePoolAutoscalingRequest;
  deleteNodePool: google.container.v1.IDeleteNodePoolRequest;
  listOperations: google.container.v1.IListOperationsRequest;
  getOperation: google.container.v1.IGetOperationRequest;
  cancelOperation: google.container.v1.ICancelOperationRequest;
}

interface Encoded {
  method: string;
  headers: Headers;
  body?: string;
}

/** Carries a request back out of the client, in place of an answer. */
class Built extends Error {
  constructor(
    readonly url: string,
    readonly encoded: Encoded,
  ) {
    super('The request was built and not sent.');
  }
}

let client: V1.ClusterManagerClient | undefined;

function newClient(): V1.ClusterManagerClient {
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- Finding that nobody is signed in needs no SDK.
  const sdk = require('@google-cloud/container/build/src/v1/cluster_manager_client.js') as typeof V1;
  const universeDomain = 'googleapis.com';
  const authClient = {
    universeDomain,
    getRequestHeaders: () => Promise.resolve(new Headers()),
    fetch: (url: string, encoded: Encoded) => Promise.reject(new Built(url, encoded)),
  };
  return new sdk.ClusterManagerClient({ fallback: true, universeDomain, authClient: authClient as never });
}

/**
 * The REST request that the v1 client makes of a call. It is taken at the client's last step and sent by
 * `GoogleApi`: the client's work then falls before an operation's zero, its retries and timers never run,
 * and the answer keeps the headers and fields that its models would drop.
 */
export async function containerRequest<Method extends keyof Requests>(
  project: string,
  method: Method,
  request: Requests[Method],
): Promise<GoogleRequest> {
  client ??= newClient();
  const call = client[method].bind(client) as (request: object, options: object) => Promise<unknown>;
  const built = await call(request, { retry: null }).catch((error: unknown) => error);
  if (!(built instanceof Built))
    throw new Error(`The GKE client could not build ${method}.`, { cause: built });
  const url = new URL(built.url);
  // With names for enums, a state that is newer than this client can still be shown.
  url.searchParams.delete('$alt');
  return {
    service: 'container',
    project,
    method: built.encoded.method,
    path: url.pathname + url.search,
    headers: plainHeaders(built.encoded.headers),
    body: built.encoded.body,
  };
}
