import { resourceId } from './clusters';

/** Stands in for the Kubernetes extension with the AKS extension's rows: their view id, context value, shapes and API. */
export const CLOUD_EXPLORER = {
  manifest: {
    publisher: 'ms-kubernetes-tools',
    name: 'vscode-kubernetes-tools',
    activationEvents: [],
    contributes: { views: { explorer: [{ id: 'kubernetes.cloudExplorer', name: 'Clouds' }] } },
  },
  source: `
    const vscode = require('vscode');
    const row = { nodeType: 'contributed', provider: { cloudName: 'Azure' }, value: { nodeType: 'cluster', armId: '${resourceId('bench')}' } };
    exports.activate = () => {
      vscode.window.registerTreeDataProvider('kubernetes.cloudExplorer', {
        getChildren: () => [row],
        getTreeItem: () => ({ label: 'bench', contextValue: 'aks.cluster kubernetes.providesKubeconfig' }),
      });
      const resolveCommandTarget = (node) => ({ nodeType: 'resource', cloudName: node.provider.cloudName, cloudResource: node.value });
      return { get: () => ({ available: true, api: { resolveCommandTarget } }) };
    };`,
};
