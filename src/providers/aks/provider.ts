import { createContainerService } from '@azure/arm-containerservice/api';
import type { Provider } from '../../core/pools/provider';
import { behindControlPlane } from '../../core/pools/skew';
import { Arm } from '../azure/arm';
import { judgeNode } from '../azure/nodes';
import { AzureQuota } from '../azure/quota';
import { clusterPlace } from '../azure/references';
import { SizeCatalogue } from '../azure/size-catalogue';
import { listScopes } from '../azure/subscriptions';
import type { ProviderHost } from '../provider-host';
import { readChangingPools } from './changing-pools';
import { listClusters, readCluster } from './clusters';
import { dateMachines } from './dates';
import { checkWrite, examineCluster } from './doctor';
import { findHazard } from './hazards';
import { kubeAccessOf } from './kube-access';
import { LingeringOperations } from './lingering';
import { CREATE_OPTIONS } from './new-pool';
import { abortOperation, findOperations, pollOperation } from './operations';
import { listMachines, listPools, poolNameOf } from './pools';
import { PreviewCache } from './preview-fields';
import { rolloutOf } from './rollout';
import { readQuota, type Network } from './quota';
import { checkChange, nameProblem } from './rules';
import { restoreSettings, submitChange } from './submit';
import { listVersions } from './versions';

/** How many minor versions a pool may trail its control plane. */
const SKEW = 3;

export function createAksProvider(host: ProviderHost): Provider {
  const arm = new Arm(host, createContainerService);
  const catalogue = new SizeCatalogue(arm);
  const azure = new AzureQuota(arm, catalogue);
  const lingering = new LingeringOperations(arm);
  const previews = new PreviewCache();
  /** As last read, which every plan begins by doing. */
  const networks = new Map<string, Network>();
  const nodeGroups = new Map<string, string | null | undefined>();
  return {
    id: 'aks',
    cloud: 'Azure',
    scalesInByMachine: false,
    scopes: (calls) => listScopes(arm, calls, 'aks'),
    clusters: (calls, scope) => listClusters(arm, calls, scope),
    cluster: (calls, ref) =>
      readCluster(arm, calls, ref, (read, found) => {
        previews.remember(read, found);
        networks.set(read.toLowerCase(), found.properties?.networkProfile);
        nodeGroups.set(read.toLowerCase(), found.properties?.nodeResourceGroup);
      }),
    pools: (calls, ref) => listPools(arm, calls, ref, previews),
    machines: (calls, pool) => listMachines(arm, calls, pool),
    dateMachines: (calls, ref, options) =>
      dateMachines(arm, calls, ref, options, nodeGroups.get(ref.toLowerCase())),
    nodeTemplate: (calls, { ref, region }, pool, size) =>
      catalogue.template(calls, { subscription: clusterPlace(ref).subscription, region }, pool, size),
    versions: (calls, cluster, pool) => listVersions(arm, calls, cluster, pool),
    kubernetes: (calls, { ref }) => kubeAccessOf(arm, calls, ref),
    doctor: (calls, ref) => examineCluster(arm, calls, ref),
    createOptions: CREATE_OPTIONS,
    nameProblem,
    check: checkChange,
    quota: (calls, request, size) =>
      readQuota(azure, calls, request, size, networks.get(request.context.cluster.ref.toLowerCase())),
    findings: (_calls, { change, context }) =>
      Promise.resolve(behindControlPlane(change, context.cluster, SKEW)),
    rollout: rolloutOf,
    hazard: (calls, change, context, nodes) => findHazard(arm, calls, change, context, nodes),
    checkWrite: (calls, change, context) => checkWrite(arm, calls, change, context),
    submit: (calls, change, context) => submitChange(arm, calls, change, context),
    restore: (calls, overrides, context) => restoreSettings(arm, calls, overrides, context),
    poll: async (calls, ref, handle) =>
      lingering.explain(calls, ref, handle, await pollOperation(arm, calls, ref, handle)),
    changingPools: (calls, ref) => readChangingPools(arm, calls, ref),
    operations: (calls, ref, pool) => findOperations(arm, calls, ref, pool),
    cancel: (calls, ref, pool, operation) => abortOperation(arm, calls, ref, pool, operation),
    owns: (_ref, pool, node) => poolNameOf(node) === pool,
    judge: judgeNode,
  };
}
