import type { Settings } from '../../core/settings';
import type { Host } from '../../network/host';
import { endpointOverride } from '../endpoint';

export interface AzureCloud {
  /** Azure Resource Manager's origin, which is also the audience of its tokens. */
  endpoint: string;
  authority: string;
}

export const AZURE_CLOUDS: Record<Settings['azureCloud'], AzureCloud> = {
  AzureCloud: { endpoint: 'https://management.azure.com', authority: 'https://login.microsoftonline.com' },
  AzureChinaCloud: {
    endpoint: 'https://management.chinacloudapi.cn',
    authority: 'https://login.chinacloudapi.cn',
  },
  AzureUSGovernment: {
    endpoint: 'https://management.usgovcloudapi.net',
    authority: 'https://login.microsoftonline.us',
  },
};

/** Where calls go and who issues their tokens. An endpoint that is a sovereign cloud's own selects that cloud. */
export function cloudOf(host: Host): AzureCloud & { origin: string; scope: string } {
  const { azureCloud, azureEndpoint } = host.settings();
  const override = endpointOverride(host, 'POOLWATCH_AZURE_ENDPOINT', azureEndpoint);
  const cloud =
    Object.values(AZURE_CLOUDS).find(({ endpoint }) => endpoint === override) ?? AZURE_CLOUDS[azureCloud];
  return { ...cloud, origin: override ?? cloud.endpoint, scope: `${cloud.endpoint}/.default` };
}
