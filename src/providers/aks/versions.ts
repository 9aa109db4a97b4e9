import type { Caller } from '../../core/calls/caller';
import type { Cluster } from '../../core/pools/cluster';
import type { Pool } from '../../core/pools/pool';
import type { Versions } from '../../core/pools/provider';
import { compareVersions, isVersion } from '../../core/pools/versions';
import type { Arm } from '../azure/arm';
import { ifServed } from '../azure/errors';
import { aksRequest } from './requests';
import { versionsSchema } from './wire';

/** The control plane's own version is always allowed, and nothing newer. Other previews are left out. */
export async function listVersions(
  arm: Arm,
  calls: Caller,
  cluster: Cluster,
  pool: Pool | null,
): Promise<Versions> {
  const request = aksRequest(
    cluster.ref,
    pool?.name ?? null,
    pool ? '/upgradeProfiles/default' : '/availableAgentPoolVersions',
  );
  const answer = await ifServed(arm.get(calls, request, versionsSchema));
  const offer = answer?.properties;
  const ceiling = cluster.version;
  const offered = (offer?.upgrades ?? offer?.agentPoolVersions ?? [])
    .filter(({ isPreview }) => !isPreview)
    .map(({ kubernetesVersion }) => kubernetesVersion)
    .filter(
      (version) => ceiling === null || isVersion(version, ceiling) || compareVersions(version, ceiling) < 0,
    );
  return {
    available: [...new Set([...offered, ...(ceiling === null ? [] : [ceiling])])].sort((a, b) =>
      compareVersions(b, a),
    ),
    latestImage: offer?.latestNodeImageVersion ?? null,
    ...(answer
      ? {}
      : {
          incomplete: `Ask for the right to read the ${pool ? 'upgradeProfiles' : 'availableAgentPoolVersions'} of ${request.subject}.`,
        }),
  };
}
