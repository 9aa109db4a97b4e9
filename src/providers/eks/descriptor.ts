import type { Descriptor } from '../descriptor';
import { globsOf, refFromArn, refFromContext } from './reference';
import { ENDPOINT, PROFILE, REGIONS, VARIABLES } from './settings';

export const eks: Descriptor = {
  id: 'eks',
  name: 'EKS',
  reference: {
    form: 'REGION/NAME',
    example: 'us-east-1/prod',
    native: { noun: 'ARN', read: refFromArn },
    globs: globsOf,
    fromContext: refFromContext,
  },
  scope: { noun: 'region', title: 'AWS region', icon: 'globe' },
  apiDomain: /\.(eks\.amazonaws\.com(\.cn)?|api\.aws)$/i,
  settings: [ENDPOINT, PROFILE, REGIONS],
  variables: VARIABLES,
  signIn: {
    cloud: 'AWS',
    describe: async (host) => (await import('./credentials')).credentialsOf(host).describe(),
  },
  load: async (host) => (await import('./provider')).createEksProvider(host),
};
