import type { Descriptor } from '../descriptor';
import { ENDPOINT, GCLOUD_PATH, VARIABLES } from './settings';

const RESOURCE_PATTERN =
  /^(?:gke:|(?:https:)?\/\/[^/]+(?:\/v\w+)?)?\/?projects\/([^/]+)(?:\/(?:locations|zones)\/([^/]+)(?:\/clusters\/([^/]+)(?:\/.*)?|\/\*+)?|\/\*+)?$/;
const GCLOUD_CONTEXT = /^gke_([^_/]+)_([^_/]+)_([^_/]+)$/;

export const gke: Descriptor = {
  id: 'gke',
  name: 'GKE',
  reference: {
    form: 'PROJECT/LOCATION/NAME',
    example: 'my-project/us-central1/prod',
    globs(pattern) {
      const [, project, location = '*', cluster = '*'] = RESOURCE_PATTERN.exec(pattern) ?? [];
      return project ? [`gke:${project}/${location}/${cluster}`] : [];
    },
    fromContext: (name) => (GCLOUD_CONTEXT.test(name) ? name.replace(GCLOUD_CONTEXT, 'gke:$1/$2/$3') : null),
    owner: { id: /^\d+$/, neverInId: /[a-z]/ },
  },
  scope: {
    noun: 'project',
    title: 'Google Cloud project',
    icon: 'project',
    command: 'chooseProjects',
    typedId: { pattern: /^[a-z0-9][a-z0-9.:-]+$/, rule: 'lower-case letters, digits and hyphens' },
  },
  apiDomain: /\.gke\.goog$/,
  settings: [ENDPOINT, GCLOUD_PATH],
  variables: VARIABLES,
  signIn: {
    cloud: 'Google Cloud',
    describe: async (host) => (await import('./credentials')).credentialsOf(host).describe(),
  },
  load: async (host) => (await import('./provider')).createGkeProvider(host),
};
