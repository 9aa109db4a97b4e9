import { noFacts } from '../../../src/core/observe/look-back/facts';
import { lookBack } from '../../../src/core/observe/look-back/look-back';
import { DEFAULT_READINESS } from '../../../src/core/pools/readiness';
import { DumpReader } from '../../../src/kubernetes/look-back/dump';
import { allAtOnce } from '../../../src/core/steps';
import { LABELLING } from '../../../src/providers/pool-labels';

// Kubernetes objects as the API serves them. Times are given in seconds from ZERO.

export const ZERO = Date.parse('2026-01-05T10:00:00Z') / 1000;
export const HOUR = 3600;
export const DAY = 86_400;

export const at = (seconds) => new Date((ZERO + seconds) * 1000).toISOString().replace('.000Z', 'Z');

const condition = (type, status, seconds, more = {}) => ({
  type,
  status,
  lastTransitionTime: at(seconds),
  ...more,
});

/** `ready` and `firstStatus` count from `created`. `skew` is how far its kubelet's clock is ahead. */
export function node(name, options = {}) {
  const { created = 0, ready = 20, firstStatus = 0, skew = 0, measured = true, pool = 'work' } = options;
  const {
    labels,
    annotations,
    taints,
    conditions = [],
    status = 'True',
    seen = created + ready + 60,
    spec,
  } = options;
  const lastHeartbeatTime = at(seen + skew);
  const managedFields = [
    { manager: 'kubelet', subresource: 'status', time: at(seen) },
    ...(options.managers ?? []),
  ];
  const said = status === 'True' ? {} : { reason: 'KubeletNotReady', message: 'cni plugin not initialized' };
  return {
    apiVersion: 'v1',
    kind: 'Node',
    metadata: {
      name,
      uid: `uid-${name}`,
      creationTimestamp: at(created),
      labels: { ...(pool ? { agentpool: pool } : {}), ...labels },
      ...(annotations ? { annotations } : {}),
      ...(measured ? { managedFields } : {}),
    },
    spec: { providerID: `cloud:///${name}`, ...(taints ? { taints } : {}), ...spec },
    status: {
      conditions: [
        ...conditions,
        ...['MemoryPressure', 'DiskPressure', 'PIDPressure'].map((type) =>
          condition(type, 'False', created + firstStatus + skew, { lastHeartbeatTime }),
        ),
        condition('Ready', status, created + ready + skew, { lastHeartbeatTime, ...said }),
      ],
    },
  };
}

export const route = (seconds, message = 'RouteController created a route') =>
  condition('NetworkUnavailable', 'False', seconds, { reason: 'RouteCreated', message });

export function pod(name, options) {
  const {
    on,
    created,
    scheduled = created,
    started,
    ready = started,
    daemonSet,
    restarts = 0,
    refused,
  } = options;
  const conditions = on
    ? [
        condition('PodScheduled', 'True', scheduled),
        condition('Ready', ready == null ? 'False' : 'True', ready ?? scheduled),
      ]
    : [condition('PodScheduled', 'False', created, { reason: 'Unschedulable', message: refused })];
  const state = started === undefined ? { waiting: {} } : { running: { startedAt: at(started) } };
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: {
      name,
      namespace: daemonSet ? 'kube-system' : 'shop',
      uid: `uid-${name}`,
      creationTimestamp: at(created),
      ownerReferences: [{ kind: daemonSet ? 'DaemonSet' : 'ReplicaSet', name: daemonSet ?? 'web' }],
    },
    spec: { ...(on ? { nodeName: on } : {}), ...options.spec },
    status: {
      phase: options.phase ?? (started === undefined ? 'Pending' : 'Running'),
      conditions,
      containerStatuses: on ? [{ restartCount: restarts, state }] : [],
    },
  };
}

/** `about` is a Node or a Pod. */
export function event({ kind, metadata }, reason, first, message = '', last = first) {
  const { name, namespace, uid } = metadata;
  return {
    apiVersion: 'v1',
    kind: 'Event',
    metadata: { name: `${name}.${reason}.${first}`, namespace: namespace ?? 'default' },
    involvedObject: { kind, name, namespace, uid },
    reason,
    message,
    firstTimestamp: at(first),
    lastTimestamp: at(last),
  };
}

export function lease(name, renewed, written = undefined) {
  const fieldsV1 = { 'f:spec': { 'f:renewTime': {} } };
  const managedFields = written === undefined ? [] : [{ manager: 'kubelet', time: at(written), fieldsV1 }];
  return {
    apiVersion: 'coordination.k8s.io/v1',
    kind: 'Lease',
    metadata: { name, namespace: 'kube-node-lease', managedFields },
    spec: { renewTime: new Date((ZERO + renewed) * 1000).toISOString().replace('Z', '000Z') },
  };
}

export function claim(name, { on, created, launched, initialized, problem }) {
  const reached = (type, seconds) =>
    seconds === undefined ? { type, status: 'Unknown', ...problem } : condition(type, 'True', seconds);
  return {
    apiVersion: 'karpenter.sh/v1',
    kind: 'NodeClaim',
    metadata: { name, creationTimestamp: at(created), labels: { 'karpenter.sh/nodepool': 'work' } },
    status: {
      nodeName: on,
      conditions: [reached('Launched', launched), reached('Initialized', initialized)],
    },
  };
}

export const list = (items) => ({ apiVersion: 'v1', items, kind: 'List', metadata: { resourceVersion: '' } });

export function lookAtText(text, { facts = {}, ...options } = {}) {
  const reader = new DumpReader();
  reader.read(text);
  const all = { ...noFacts(null), ...reader.lists(), warnings: reader.warnings, ...facts };
  return allAtOnce(lookBack(all, { labelling: LABELLING, rules: DEFAULT_READINESS, ...options }));
}

export const lookAt = (objects, options) => lookAtText(JSON.stringify(list(objects)), options);

/** A node's known milestones, in seconds from ZERO. */
export function known(result, name = result.nodes[0].name) {
  const { milestones } = result.nodes.find((one) => one.name === name);
  const dated = Object.entries(milestones).filter(([, time]) => time !== null);
  return Object.fromEntries(dated.map(([milestone, time]) => [milestone, Date.parse(time) / 1000 - ZERO]));
}

/** Six nodes of a scale-up whose time went to their machines, two quick ones, and a pod that no node takes. */
export function lastNight() {
  const scaleUp = 'pod triggered scale-up: [{work-3817 2->8 (max: 8)}]';
  const work = [0, 1, 2, 3, 4, 5].flatMap((index) => {
    const [name, created] = [`work-3817-${index}`, 318 + index * 7];
    const web = pod(`web-${index}`, {
      on: name,
      created: 0,
      scheduled: created + 25,
      started: created + 150 + index,
      ready: created + 155 + index,
    });
    return [
      node(name, { created, ready: 24, seen: 900 }),
      pod(`cilium-${index}`, { on: name, created, started: created + 21, daemonSet: 'cilium' }),
      web,
      event(web, 'FailedScheduling', 0, '0/4 nodes are available: 4 Insufficient cpu.'),
      event(web, 'TriggeredScaleUp', 12, scaleUp),
      event(
        web,
        'Pulled',
        created + 149,
        `Successfully pulled image "shop/web:41" in 2m${index}s (2m${index}s including waiting).`,
      ),
    ];
  });
  const train = pod('train-0', { created: 488, refused: '0/8 nodes are available: 8 Insufficient memory.' });
  return [
    ...work,
    ...[0, 1].map((index) =>
      node(`system-${index}`, { pool: 'system', created: -30 * DAY, ready: 11 + 2 * index, seen: 900 }),
    ),
    train,
    event(train, 'NotTriggerScaleUp', 500, "pod didn't trigger scale-up: 1 max node group size reached"),
  ];
}
