/** What a user can set. The editor reads these from its settings; the command line from flags and variables. */
export interface Settings {
  pollSeconds: number;
  startupTaints: string[];
  /** Patterns of cluster references that may not be changed. */
  readOnlyClusters: string[];
  azureCloud: 'AzureCloud' | 'AzureChinaCloud' | 'AzureUSGovernment';
  /** Each an `https://host:port`, or empty for the cloud's own. The matching variable outranks it. */
  azureEndpoint: string;
  gkeEndpoint: string;
  azPath: string;
  gcloudPath: string;
  /** Allows Azure's managed identity and Google's metadata server, which are otherwise never asked. */
  managedIdentity: boolean;
  /** Calls at a time when a Flexible scale set's VMs must be read one by one. */
  vmConcurrency: number;
  /** In place of `KUBECONFIG` and the default file. */
  kubeconfig: string;
  /** Outrank `HTTPS_PROXY` and add to `NO_PROXY`. */
  proxy: string;
  noProxy: string[];
  /** PEM files trusted beside the system's CAs and `NODE_EXTRA_CA_CERTS`. */
  extraCaFiles: string[];
}

export const DEFAULT_SETTINGS: Settings = {
  pollSeconds: 2,
  startupTaints: [],
  readOnlyClusters: [],
  azureCloud: 'AzureCloud',
  azureEndpoint: '',
  gkeEndpoint: '',
  azPath: '',
  gcloudPath: '',
  managedIdentity: false,
  vmConcurrency: 5,
  kubeconfig: '',
  proxy: '',
  noProxy: [],
  extraCaFiles: [],
};
