import {
  coveredBy,
  MICROSOFT_ACCOUNT,
  resourceAt,
  RESOURCE_ID_NOUN,
  SUBSCRIPTION_SPELLINGS,
} from '../azure/descriptor';
import { AZ_PATH, CLOUD, ENDPOINT, VARIABLES } from '../azure/settings';
import type { Descriptor } from '../descriptor';

const TYPE = 'microsoft.containerservice/managedclusters';

function read(id: string): string | null {
  const resource = resourceAt(id);
  return resource?.type === TYPE ? `aks:${resource.group}/${resource.name}` : null;
}

export const aks: Descriptor = {
  id: 'aks',
  name: 'AKS',
  reference: {
    form: 'SUBSCRIPTION/GROUP/NAME',
    example: 'SUBSCRIPTION/shop/prod',
    native: { noun: RESOURCE_ID_NOUN, read },
    globs(pattern) {
      const covered = pattern.startsWith('vmss:') ? null : coveredBy(pattern, TYPE);
      return covered ? [`aks:${covered.group}/${covered.name}`] : [];
    },
    fromCloudExplorer: ({ nodeType, armId }) =>
      nodeType === 'cluster' && typeof armId === 'string' ? read(armId) : null,
    owner: SUBSCRIPTION_SPELLINGS,
  },
  scope: {
    noun: 'subscription',
    title: 'Azure subscription',
    icon: 'key',
    command: 'chooseSubscriptions',
    whenNone: 'Ask for the Reader role, or add a cluster by its resource ID.',
  },
  apiDomain: /\.(azmk8s\.io|azk8s\.cn|aks\.containerservice\.azure\.us)$/,
  settings: [CLOUD, ENDPOINT, AZ_PATH],
  variables: VARIABLES,
  account: MICROSOFT_ACCOUNT,
  signIn: {
    cloud: 'Azure',
    describe: async (host) => (await import('../azure/doctor')).describeSignIn(host),
  },
  load: async (host) => (await import('./provider')).createAksProvider(host),
};
