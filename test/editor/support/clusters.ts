import { SUBSCRIPTION } from '../../../src/sandbox/azure/seeds';

export const aks = (name) => `aks:${SUBSCRIPTION}/shop/${name}`;

export const resourceId = (name) =>
  `/subscriptions/${SUBSCRIPTION}/resourceGroups/shop/providers/Microsoft.ContainerService/managedClusters/${name}`;

const HOSTILE = 'Out of [quota](command:workbench.action.reloadWindow) <b>now</b>';

/** An operation that runs until the test ends it. */
const endless = { delays: { provision: 90_000 } };

/** `prod` has its nodes in the real API server. Its `web` waits for a taint that only the test removes. */
export function clustersOn({ server, caPem, token }) {
  const cluster = { cloud: 'aks', group: 'shop', subscriptionName: 'Production' };
  const tainted = {
    startupTaint: 'node.cilium.io/agent-not-ready',
    delays: { provision: 20, settle: 60, untaint: 90_000 },
  };
  return [
    {
      ...cluster,
      name: 'prod',
      apiserver: { server, caPem, token },
      pools: [
        { name: 'web', count: 3, behaviour: tainted },
        { name: 'slow', count: 1, behaviour: endless },
      ],
    },
    {
      ...cluster,
      name: 'staging',
      pools: [
        { name: 'apps', count: 2 },
        { name: 'burst', count: 1, autoscale: { min: 1, max: 6 } },
        { name: 'gpu', count: 0, size: 'Standard_NC6s_v3', taints: ['sku=gpu:NoSchedule'] },
        {
          name: 'mixed',
          sizes: [
            { size: 'Standard_D2s_v5', count: 2 },
            { size: 'Standard_D8s_v5', count: 1 },
          ],
        },
        {
          name: 'noquota',
          count: 1,
          behaviour: { failure: { code: 'QuotaExceeded', message: HOSTILE, when: 'at-once' } },
        },
        { name: 'old', count: 1, version: '1.32.9' },
        { name: 'steps', count: 1 },
        { name: 'other', count: 1, behaviour: endless },
      ],
    },
    { ...cluster, name: 'bench' },
    { ...cluster, name: 'locked' },
    { cloud: 'vmss', name: 'kubeadm', subscriptionName: 'Production', sets: [{ name: 'workers', count: 3 }] },
  ];
}

/** A tree draws only the rows that fit, so the cluster above it is closed. */
export async function showStaging(editor) {
  await editor.showViews();
  await editor.expand('Production');
  await editor.collapse('prod');
  await editor.expand('staging');
}
