import { PoolwatchError } from '../../core/errors';
import type { Cluster } from '../../core/pools/cluster';
import type { KubeAccess, TokenSource } from '../../core/pools/kubernetes';
import { refOf, regionOf, type ClusterAddress } from './reference';
import type { WireCluster } from './wire';

function hostNameOf(endpoint: string | undefined): string[] {
  const url = `https://${endpoint ?? ''}`;
  return URL.canParse(url) ? [new URL(url).hostname] : [];
}

export function clusterOf(wire: WireCluster, address: ClusterAddress): Cluster {
  const { dnsEndpointConfig: dns, ipEndpointsConfig: ip } = wire.controlPlaneEndpointsConfig;
  const endpoints = [ip, wire.privateClusterConfig].flatMap((one) => [
    one.publicEndpoint,
    one.privateEndpoint,
  ]);
  return {
    ref: refOf(address),
    name: wire.name,
    region: regionOf(address.location),
    version: wire.currentMasterVersion ?? null,
    state: wire.status ?? null,
    readOnly: wire.autopilot.enabled
      ? `${wire.name} is an Autopilot cluster: GKE manages its nodes, and its pools can be neither listed nor changed. Use a Standard cluster.`
      : null,
    updatable: true,
    apiHosts: [...new Set([wire.endpoint, dns.endpoint, ...endpoints].flatMap(hostNameOf))],
    nested: null,
  };
}

/** The IP endpoint, unless it is off, private or restricted and the DNS endpoint is open. */
export function accessTo(wire: WireCluster, token: TokenSource): KubeAccess {
  const { dnsEndpointConfig: dns, ipEndpointsConfig: ip } = wire.controlPlaneEndpointsConfig;
  const noIp = ip.enabled === false || !wire.endpoint || wire.endpoint === dns.endpoint;
  const restricted =
    ip.enablePublicEndpoint === false ||
    ip.authorizedNetworksConfig.enabled ||
    wire.privateClusterConfig.enablePrivateEndpoint ||
    wire.masterAuthorizedNetworksConfig.enabled;
  if (dns.endpoint && dns.allowExternalTraffic && (noIp || restricted)) {
    return { from: 'endpoint', server: `https://${dns.endpoint}`, token };
  }
  if (noIp) {
    const remedy = dns.endpoint
      ? 'Allow access to its DNS endpoint (gcloud container clusters update --enable-dns-access), or name a context.'
      : 'Wait until it is running.';
    throw new PoolwatchError(
      'unreachable',
      `${wire.name} has no Kubernetes endpoint open to users. ${remedy}`,
    );
  }
  const ca = wire.masterAuth.clusterCaCertificate;
  const caPem = ca ? Buffer.from(ca, 'base64').toString('utf8') : undefined;
  return { from: 'endpoint', server: `https://${wire.endpoint ?? ''}`, caPem, token };
}
