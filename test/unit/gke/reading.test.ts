import { describe, expect, it } from 'vitest';
import { createGkeProvider } from '../../../src/providers/gke/provider';
import { answering, directCalls, hostOver } from '../../support/replay';
import { REF, regional } from './simulated';

const readPools = (gke, calls) => gke.pools(calls, REF);
const withoutCompute = (sim) => sim.newEngine({ token: sim.control.addToken({ deny: ['/compute/'] }) });
const answeredWith = (answer, host?) => {
  const transport = answering(typeof answer === 'function' ? answer : () => answer);
  return { gke: createGkeProvider(hostOver(transport, host)), requests: transport.requests };
};

describe('reading GKE in the sandbox', () => {
  it('pages through projects, and lists their clusters', async () => {
    const seed = (name, project, more?) => ({ cloud: 'gke', name, project, pools: [], ...more });
    const clusters = [
      seed('a', 'one'),
      seed('b', 'one', { location: 'asia-east1', unlisted: true }),
      seed('c', 'two', { unlisted: true }),
    ];
    const sim = regional({}, { clusters, pageSize: 1 });
    const [one, two] = await sim.ask((gke, calls) => gke.scopes(calls));
    const problems = [];
    expect(
      await sim.ask((gke, calls) => gke.clusters(calls, one, (problem) => problems.push(problem))),
    ).toMatchObject([{ ref: 'gke:one/us-central1-a/a' }]);
    expect(problems).toMatchObject([{ message: expect.stringContaining('asia-east1') }]);
    await expect(sim.ask((gke, calls) => gke.clusters(calls, two))).rejects.toMatchObject({
      code: 'MissingZones',
    });
  });

  it("takes an autoscaled pool's count from its groups, with one list a zone, and never guesses it", async () => {
    const sim = regional();
    const before = (await sim.ask(readPools)).at(-1);
    expect(sim.sandbox.log.charged).toEqual({ 'gke-requests': 1, 'gce-reads': 3 });
    sim.control.autoscale('c', 'auto', 7);
    expect((await sim.ask(readPools)).at(-1)).toMatchObject({
      desired: 7,
      actual: 3,
      configuration: before.configuration,
    });
    expect((await sim.ask(readPools, withoutCompute(sim))).map(({ desired }) => desired)).toEqual([
      3,
      3,
      6,
      3,
      null,
    ]);
  });

  it('scales with no rights on Compute Engine, which the doctor names', async () => {
    const sim = regional();
    const engine = withoutCompute(sim);
    expect((await sim.perform(REF, { action: 'scale', pool: 'web', count: 6 }, {}, engine)).outcome).toBe(
      'succeeded',
    );
    const checks = await sim.ask((gke, calls) => gke.doctor(calls, REF), engine);
    expect(checks.filter(({ status }) => status !== 'ok')).toMatchObject([
      { fix: 'Ask for roles/compute.viewer on acme-games.' },
    ]);
  });

  it('does without a Compute Engine that hangs, and asks it again later', async () => {
    const sim = regional();
    sim.control.inject({ type: 'hang', path: '/compute/', times: Infinity });
    const asked = () => sim.sandbox.log.requests.filter(({ path }) => path.includes('/compute/')).length;
    expect((await sim.ask(readPools))[0]).toMatchObject({ desired: 3, actual: null });
    expect(sim.time.time).toBeLessThan(20);
    const before = asked();
    await sim.ask(readPools);
    expect(asked()).toBe(before);
    sim.control.clearFaults();
    await sim.advance(60);
    expect((await sim.ask(readPools))[0].actual).toBe(3);
  });

  it("lists machines under their nodes' providerIDs", async () => {
    const sim = regional({}, { pageSize: 1 });
    const machines = await sim.ask(async (gke, calls) =>
      gke.machines(calls, (await readPools(gke, calls))[2]),
    );
    const ids = sim.control.nodes('c', 'old').map(({ spec }) => spec.providerID);
    expect(machines.map(({ providerId }) => providerId).sort()).toEqual(ids.sort());
  });

  it('counts one set of groups during a blue-green upgrade', async () => {
    const sim = regional();
    await sim.start({ action: 'upgrade', pool: 'old', strategy: 'blue-green' });
    await sim.advance(60);
    expect((await sim.ask(readPools))[2]).toMatchObject({ desired: 6, actual: 12, activity: 'changing' });
  });

  it('shows the node that an empty pool would get, and leaves unknown what it cannot read', async () => {
    const sim = regional({ pools: [{ name: 'gpu', count: 0, size: 'g2-standard-4' }] });
    const template = async (gke, calls) =>
      gke.nodeTemplate(calls, await gke.cluster(calls, REF), (await readPools(gke, calls))[0], null);
    expect(await sim.ask(template)).toMatchObject({ size: 'g2-standard-4', cpus: 4, memoryGiB: 16, gpus: 1 });
    expect(await sim.ask(template, withoutCompute(sim))).toMatchObject({
      cpus: null,
      memoryGiB: null,
      gpus: null,
    });
  });

  it("creates with every option, and copies unknown fields but not a run's tag", async () => {
    const sim = regional();
    await sim.perform(REF, {
      ...{ action: 'create', pool: 'one', count: 2, size: 'n2-standard-4', zones: ['a', 'europe-west4-c'] },
      ...{ spot: true, osSku: 'ubuntu', diskGiB: 50, maxPods: 32, autoscale: { min: 1, max: 5 } },
      ...{ labels: { tier: 'x' }, taints: ['a=b:NoExecute'], tags: { owner: 'me', 'poolwatch-run': '1' } },
      set: { 'config.futureField.on': true },
    });
    await sim.perform(REF, { action: 'create', pool: 'two', like: 'one', spot: false });
    const [one, two] = sim.writes.map(({ body }) => body.nodePool);
    expect(one).toMatchObject({
      initialNodeCount: 1,
      locations: ['europe-west4-a', 'europe-west4-c'],
      maxPodsConstraint: { maxPodsPerNode: 32 },
      autoscaling: { enabled: true, totalMinNodeCount: 1, totalMaxNodeCount: 5 },
    });
    expect(one.config).toEqual({
      ...{ machineType: 'n2-standard-4', spot: true, imageType: 'UBUNTU_CONTAINERD', diskSizeGb: 50 },
      ...{
        labels: { tier: 'x' },
        resourceLabels: { owner: 'me', 'poolwatch-run': '1' },
        futureField: { on: true },
      },
      taints: [{ key: 'a', value: 'b', effect: 'NO_EXECUTE' }],
    });
    expect(two.config).toEqual({ ...one.config, spot: false, resourceLabels: { owner: 'me' } });
    expect(two).toMatchObject({
      initialNodeCount: 1,
      locations: one.locations,
      autoscaling: one.autoscaling,
    });
  });
});

describe("reading GKE's answers", () => {
  it('takes enums as numbers, and omitted zeros', async () => {
    const pool = {
      name: 'p',
      status: 6,
      conditions: [{ code: 1, message: 'None left.' }],
      config: { taints: [{ key: 'k', effect: 3 }] },
    };
    const { gke } = answeredWith({ body: { name: 'c', locations: ['europe-west4-a'], nodePools: [pool] } });
    expect(await readPools(gke, directCalls)).toMatchObject([
      {
        desired: 0,
        state: 'ERROR',
        activity: 'failed',
        stateMessage: 'GCE_STOCKOUT: None left.',
        taints: ['k:NoExecute'],
      },
    ]);
  });

  it.each([
    [{ status: 4 }, { state: 'running', progress: 'ABORTING' }],
    [{ status: 99 }, { state: 'running' }],
    [{ status: 3, error: null, progress: null }, { state: 'succeeded' }],
    [{ status: 3, error: {} }, { state: 'succeeded' }],
    [
      { status: 'DONE', statusMessage: 'It broke' },
      { state: 'failed', error: { code: 'FAILED', message: 'It broke.' } },
    ],
    [
      { status: 'DONE', error: { code: 8, message: '[GCE_STOCKOUT]: none' } },
      { state: 'failed', error: { code: 'GCE_STOCKOUT' } },
    ],
    [{ status: 'DONE', error: { code: 1 } }, { state: 'cancelled' }],
  ])('reads the operation %j', async (fields, status) => {
    const { gke } = answeredWith({ body: { name: 'o', ...fields } });
    expect(await gke.poll(directCalls, REF, { operation: 'o' })).toMatchObject(status);
  });

  it.each([
    [{ status: 200, body: '<html>Sign in</html>' }, { kind: 'no-answer' }],
    [
      { status: 502, body: '<html>Bad Gateway</html>' },
      { kind: 'no-answer', code: 'Http502' },
    ],
    [
      { status: 429, headers: { 'retry-after': '7' } },
      { kind: 'throttled', retryAfterSeconds: 7 },
    ],
    [
      { status: 403, body: { error: { message: 'Slow down', errors: [{ reason: 'rateLimitExceeded' }] } } },
      { kind: 'throttled' },
    ],
    [{ status: 499 }, { kind: 'no-answer' }],
    [{ status: 401 }, { kind: 'sign-in' }],
    [{ status: 501 }, { kind: 'refused' }],
  ])('sends once and classifies %j', async (answer, error) => {
    const { gke, requests } = answeredWith(answer);
    await expect(gke.cluster(directCalls, REF)).rejects.toMatchObject(error);
    expect(requests).toHaveLength(1);
  });

  it.each([403, 404, 501])("offers the control plane's version when the rest get %i", async (status) => {
    const body = { name: 'c', currentMasterVersion: '1.34.1-gke.2' };
    const { gke } = answeredWith(({ url }) => (url.includes('serverConfig') ? { status } : { body }));
    expect((await gke.versions(directCalls, { ref: REF }, null)).available).toEqual(['1.34.1-gke.2']);
  });

  it('does not call an image the latest when the versions cannot be read', async () => {
    const nodePools = [{ name: 'p', version: '1.33.1-gke.1' }];
    const body = { name: 'c', currentMasterVersion: '1.34.1-gke.2', nodePools };
    const { gke } = answeredWith(({ url }) => (url.includes('serverConfig') ? { status: 403 } : { body }));
    const [pool] = await readPools(gke, directCalls);
    expect((await gke.versions(directCalls, { ref: REF }, pool)).latestImage).toBeNull();
  });

  it('does not take a pool that names no zones or groups for an empty one', async () => {
    const nodePools = [{ name: 'p', initialNodeCount: 2 }];
    const { gke } = answeredWith({ body: { name: 'c', nodePools } });
    const [pool] = await readPools(gke, directCalls);
    expect(pool).toMatchObject({ desired: 2, actual: null });
    expect(await gke.machines(directCalls, pool)).toBeNull();
  });

  it.each([
    [{ body: { nodePools: [{ name: 'p' }] } }, ['p']],
    [{ status: 404 }, []],
  ])('lists the pools of a cluster that embeds none: %j', async (answer, names) => {
    const { gke } = answeredWith(({ url }) =>
      url.includes('/nodePools') ? answer : { body: { name: 'c' } },
    );
    expect((await readPools(gke, directCalls)).map(({ name }) => name)).toEqual(names);
  });

  it.each([
    ['v1.33.2-gke.200', true],
    ['v1.33.2-gke.100', false],
    ['v1.33.2', true],
    ['v1.33.1', false],
    [null, false],
  ])('judges a kubelet of %s against 1.33.2-gke.200', (kubeletVersion, onTarget) => {
    const target = { version: '1.33.2-gke.200', image: null };
    expect(answeredWith({}).gke.judge({ kubeletVersion }, target).onTarget).toBe(onTarget);
  });

  it('warns that a larger total drains nodes where the zones are uneven', async () => {
    const locations = ['z-a', 'z-b'];
    const instanceGroupUrls = locations.map((zone) => `/projects/p/zones/${zone}/instanceGroupManagers/g`);
    const { gke } = answeredWith(({ url }) => ({
      body: url.includes('/compute/')
        ? { name: 'g', targetSize: url.includes('z-a') ? 4 : 1 }
        : { name: 'c', nodePools: [{ name: 'p', locations, instanceGroupUrls }] },
    }));
    const pools = await readPools(gke, directCalls);
    const context = { cluster: { ref: REF }, pools, pool: pools[0] };
    const warnings = (count) => gke.check({ action: 'scale', pool: 'p', count }, context).warnings;
    expect(warnings(6)).toEqual([expect.stringMatching(/4 and 1 nodes.*removes 1 node and adds 2/)]);
    expect([...warnings(2), ...warnings(8)]).toEqual([]);
  });

  it('says how to do without the list of projects', async () => {
    await expect(answeredWith({ status: 403 }).gke.scopes(directCalls)).rejects.toMatchObject({
      kind: 'forbidden',
      message: expect.stringContaining('GOOGLE_CLOUD_PROJECT'),
    });
  });

  it('matches operations on location, cluster and pool exactly', async () => {
    const targets = [
      'locations/europe-west4/clusters/c/nodePools/web',
      'zones/europe-west4-a/clusters/c/nodePools/web',
      'locations/europe-west4/clusters/cc/nodePools/web',
      'locations/europe-west4/clusters/c',
    ];
    const operations = targets.map((target, index) => ({
      name: `o${index}`,
      operationType: 6,
      targetLink: `/v1/projects/1/${target}`,
    }));
    const { gke } = answeredWith({ body: { operations } });
    expect(await gke.operations(directCalls, REF, 'web')).toMatchObject([{ operationId: 'o0' }]);
    expect(await gke.operations(directCalls, REF, null)).toMatchObject([{ operationId: 'o3' }]);
  });

  it("sends the token to the endpoint alone, whatever origin a group's URL has", async () => {
    const instanceGroupUrls = [
      'https://foreign.invalid/compute/v1/projects/p/zones/z-a/instanceGroupManagers/g',
    ];
    const { gke, requests } = answeredWith(
      ({ url }) => ({
        body: url.includes('/compute/')
          ? { name: 'g', targetSize: 4 }
          : { name: 'c', nodePools: [{ name: 'p', instanceGroupUrls }] },
      }),
      { env: { POOLWATCH_GKE_TOKEN: 't', POOLWATCH_GKE_ENDPOINT: 'https://endpoint.invalid:8443' } },
    );
    expect(await readPools(gke, directCalls)).toMatchObject([{ desired: 4 }]);
    expect(requests.map(({ url }) => new URL(url).origin)).toEqual(
      Array(2).fill('https://endpoint.invalid:8443'),
    );
  });
});
