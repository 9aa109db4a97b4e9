import { createSandbox, SUBSCRIPTION } from '../../../src/sandbox/index';
import { VirtualTime } from '../../support/virtual-clock';

export const GROUP = `/subscriptions/${SUBSCRIPTION}/resourceGroups/rg`;
export const CLUSTER = `${GROUP}/providers/Microsoft.ContainerService/managedClusters/c`;
export const COMPUTE = `${GROUP}/providers/Microsoft.Compute`;
export const NODES = '/k8s/c/api/v1/nodes';
export const poolPath = (name = 'work') => `${CLUSTER}/agentPools/${name}`;

/** Fixed delays, so that a test can state when each thing happens. */
const DELAYS = {
  provision: 30,
  register: 10,
  ready: 10,
  untaint: 3,
  settle: 5,
  update: 4,
  remove: 20,
  deregister: 8,
};

export const aks = (work = {}, cluster = {}) => ({
  clusters: [{ cloud: 'aks', name: 'c', pools: [{ name: 'work', count: 2, ...work }], ...cluster }],
});

/** A sandbox in simulated time, and a bare HTTP client of it that shares nothing with the product. */
export function open(options: object = aks()) {
  const time = new VirtualTime();
  const sandbox = createSandbox({ speed: 1, latency: 0, delays: DELAYS, ...options, clock: time.world });

  function send(method, path, body?, headers = {}) {
    const url = new URL(path, sandbox.url);
    if (!url.pathname.startsWith('/k8s/') && !url.searchParams.has('api-version'))
      url.searchParams.set('api-version', '2025-10-01');
    const init = {
      method,
      headers: { authorization: `Bearer ${sandbox.token}`, ...headers },
      body: JSON.stringify(body),
    };
    return time.run(sandbox.fetch(new Request(url, init)));
  }

  async function call(method, path, body?, headers?) {
    const response = await send(method, path, body, headers);
    if (sandbox.world.defects.length > 0) throw sandbox.world.defects[0];
    const text = await response.text();
    const isJson = response.headers.get('content-type')?.includes('json');
    return {
      status: response.status,
      headers: Object.fromEntries(response.headers),
      body: isJson ? JSON.parse(text) : text,
    };
  }

  const get = async (path) => (await call('GET', path)).body;

  return {
    time,
    sandbox,
    control: sandbox.control,
    call,
    get,

    async change(properties, name = 'work') {
      const current = await get(poolPath(name));
      return call('PUT', poolPath(name), { properties: { ...current.properties, ...properties } });
    },

    /** Polls an accepted request to its end, and lets the nodes catch up. */
    async finish({ headers }) {
      for (;;) {
        await time.advance(60);
        const status = await get(headers['azure-asyncoperation']);
        if (!status.endTime) continue;
        await time.advance(60);
        return status;
      }
    },

    /** Both clocks of the latest operation, in seconds from its start. */
    clocks() {
      const { started, ended, nodesMet } = sandbox.truth.operations.at(-1);
      return { controlPlane: ended && ended - started, nodes: nodesMet && nodesMet - started };
    },

    async watch(path) {
      const response = await send('GET', path);
      const seen = { events: [], state: 'open' };
      const read = async () => {
        for await (const chunk of response.body)
          for (const line of Buffer.from(chunk).toString().trim().split('\n'))
            seen.events.push(JSON.parse(line));
      };
      read().then(
        () => (seen.state = 'ended'),
        () => (seen.state = 'reset'),
      );
      return seen;
    },

    pool: (name = 'work') => sandbox.control.pools().find((pool) => pool.name === name),
    names: (pool = 'work') => sandbox.control.nodes('c', pool).map(({ metadata }) => metadata.name),
  };
}
