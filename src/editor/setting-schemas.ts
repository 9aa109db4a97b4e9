import { z } from 'zod';

const strings = z.array(z.string());

/** The settings under `poolwatch.`. A test holds them equal to package.json's. */
export const SETTINGS = {
  pollSeconds: z.number().min(0.5).max(60),
  timeout: z.union([z.string(), z.number()]),
  readyWhen: strings,
  requireNodes: z.boolean(),
  startupTaints: strings,
  readOnlyClusters: strings,
  notifications: z.enum(['all', 'failures', 'off']),
  azureCloud: z.enum(['AzureCloud', 'AzureChinaCloud', 'AzureUSGovernment']),
  azureEndpoint: z.string(),
  gkeEndpoint: z.string(),
  azPath: z.string(),
  gcloudPath: z.string(),
  kubeconfig: z.string(),
  extraCaFiles: strings,
  managedIdentity: z.boolean(),
  vmConcurrency: z.int().min(1).max(50),
};

export type SettingName = keyof typeof SETTINGS;

export type SettingValue<Name extends SettingName> = z.infer<(typeof SETTINGS)[Name]>;
