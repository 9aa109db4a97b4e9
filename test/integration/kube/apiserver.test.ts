import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { systemClock } from '../../../src/engine/system-clock';
import { missingApiserver, startApiserver } from '../../support/apiserver';
import { describeWith } from '../../support/needs';
import { clientFor, handsOn, until } from './cluster';

describeWith(missingApiserver, 'the client on a real kube-apiserver', () => {
  let apiserver, hands, client;
  const drain = (node, seconds) => client.drain([node], { seconds, signal: new AbortController().signal });

  async function watching(kube = client, options = {}) {
    const heard = { batches: [], marks: [] };
    const listener = {
      changes: (batch) => heard.batches.push(batch),
      current: (asOf) => heard.marks.push(asOf),
    };
    const watch = await kube.watchNodes(listener, { precise: true, ...options });
    onTestFinished(() => watch.close());
    return { ...heard, watch, node: (name) => watch.items().find((node) => node.name === name) };
  }

  beforeAll(async () => {
    apiserver = await startApiserver();
    hands = handsOn(apiserver);
    client = await clientFor(apiserver.kubeconfig);
  });
  afterAll(() => apiserver?.stop());

  it('sees each node within its bounds, across heartbeats', async () => {
    const { batches, marks, node } = await watching();
    const writes = new Map();
    while (marks.length < 3) {
      const [name, sent] = [`timed-${writes.size}`, systemClock.now().mono];
      await apiserver.request('POST', '/api/v1/nodes', { metadata: { name } });
      writes.set(name, { sent, answered: systemClock.now().mono });
      await until(() => expect(node(name)).toBeDefined());
    }
    for (const { changed, seen } of batches) {
      const { sent, answered } = writes.get(changed[0].name);
      expect(seen.at.mono).toBeGreaterThan(sent);
      expect(seen.since.mono - seen.allowance).toBeLessThan(answered);
    }
    expect(batches.some(({ seen }) => seen.live)).toBe(true);
  });

  it('pages a list', async () => {
    await Promise.all(
      Array.from({ length: 160 }, (_, n) =>
        apiserver.request('POST', '/api/v1/nodes', { metadata: { name: `many-${n}` } }),
      ),
    );
    const { watch } = await watching(await clientFor(apiserver.kubeconfig));
    expect(watch.items().filter(({ name }) => name.startsWith('many-'))).toHaveLength(160);
  });

  it("waits for a DaemonSet's pod, and says why a node waits", async () => {
    await hands.addNode('agentless');
    await hands.addPod('agent-1', 'agentless', { owner: 'DaemonSet', phase: 'Pending', ready: 'False' });
    const involvedObject = { kind: 'Node', name: 'agentless' };
    for (const [name, type] of [
      ['Starting', 'Normal'],
      ['InvalidDiskCapacity', 'Warning'],
    ]) {
      const event = {
        metadata: { name: name.toLowerCase() },
        involvedObject,
        type,
        reason: name,
        message: 'said so',
      };
      await apiserver.request('POST', '/api/v1/namespaces/default/events', event);
    }
    const { node, batches } = await watching(client, { daemonSets: ['default/agent'] });
    expect(node('agentless').readyDaemonSets).toEqual([]);
    expect(await client.diagnose([node('agentless')])).toMatchObject([
      { events: ['InvalidDiskCapacity: said so'], daemonSetPods: ['default/agent-1 (Pending)'] },
    ]);
    await hands.setPod('agent-1', { conditions: [{ type: 'Ready', status: 'True' }] });
    await until(() => expect(batches.at(-1).changed).toMatchObject([{ readyDaemonSets: ['default/agent'] }]));
    await apiserver.request('DELETE', '/api/v1/namespaces/default/pods/agent-1');
    await until(() => expect(batches.at(-1).changed).toMatchObject([{ readyDaemonSets: [] }]));
  });

  it('follows a pod that waits for a node', async () => {
    const watch = await client.watchPods({ changes() {} }, { precise: false });
    onTestFinished(() => watch.close());
    await hands.addPod('waiting-1', undefined, { phase: 'Pending' });
    await hands.setPod('waiting-1', {
      conditions: [{ type: 'PodScheduled', status: 'False', reason: 'Unschedulable' }],
    });
    await until(() =>
      expect(watch.items()).toMatchObject([{ name: 'default/waiting-1', node: null, unschedulable: true }]),
    );
  });

  it('cordons, and drains all but DaemonSet, mirror and finished pods', async () => {
    await hands.addNode('full');
    await hands.addPod('web-1', 'full');
    await hands.addPod('bare-1', 'full', { owner: null });
    await hands.addPod('daemon-1', 'full', { owner: 'DaemonSet' });
    await hands.addPod('done-1', 'full', { owner: 'Job', phase: 'Succeeded' });
    await hands.addPod('mirror-1', 'full', {
      owner: null,
      annotations: { 'kubernetes.io/config.mirror': 'x' },
    });
    expect(await client.workloads(['full'])).toEqual([
      { node: 'full', pods: 2, barePods: ['default/bare-1'] },
    ]);
    const spec = async () => (await apiserver.request('GET', '/api/v1/nodes/full')).spec;
    await client.setCordon('full', true);
    expect((await spec()).unschedulable).toBe(true);
    await drain('full', 60);
    expect(await hands.podsOn('full')).toEqual(['daemon-1', 'done-1', 'mirror-1']);
    await client.setCordon('full', false);
    expect(await spec()).toEqual({ providerID: 'test://full' });
  });

  it('is held by a disruption budget, names it, and goes on once it allows', async () => {
    await hands.addPod('db-1', 'guarded');
    await hands.addBudget('quorum', { matchLabels: { app: 'db' } });
    await expect(drain('guarded', 1)).rejects.toThrow(
      /default\/db-1 on guarded is held by the disruption budget default\/quorum\./,
    );
    expect(await client.diagnose([{ name: 'guarded', cordoned: true }])).toMatchObject([
      { podsToEvict: 1, blockedBy: [{ pod: 'default/db-1', budget: 'default/quorum' }] },
    ]);
    await Promise.all([drain('guarded', 60), hands.allow('quorum', 1)]);
    expect(await hands.podsOn('guarded')).toEqual([]);
  });

  it('waits for an evicted pod to stop, unless its kubelet has gone silent', async () => {
    await hands.addNode('dying');
    await hands.addPod('slow-1', 'dying', { grace: 30 });
    await expect(drain('dying', 1)).rejects.toThrow(/had not stopped.*default\/slow-1/);
    await apiserver.request('PATCH', '/api/v1/nodes/dying/status', {
      status: { conditions: [{ type: 'Ready', status: 'Unknown' }] },
    });
    await drain('dying', 60);
    expect(await hands.podsOn('dying')).toEqual(['slow-1']);
  });

  it('names both budgets of a pod that has two', async () => {
    await hands.addPod('twice-1', 'doubly');
    await hands.addBudget('first', { matchLabels: { app: 'twice' } });
    await hands.addBudget('second', {
      matchExpressions: [{ key: 'app', operator: 'In', values: ['twice'] }],
    });
    await expect(drain('doubly', 600)).rejects.toThrow(/twice-1.*budgets default\/first and default\/second/);
  });

  it('knows which rights are missing, and what each lack means', async () => {
    const as = (token) => clientFor(apiserver.kubeconfigFor(token));
    const [reader, nobody, stranger] = await Promise.all(
      [apiserver.readOnlyToken, apiserver.noRightsToken, 'wrong'].map(as),
    );
    expect(await reader.rights()).toEqual({
      'watch-nodes': true,
      'read-pods': true,
      'read-events': true,
      'read-budgets': true,
      cordon: false,
      evict: false,
    });
    await hands.addPod('kept-1', 'kept');
    await expect(
      reader.drain(['kept'], { seconds: 600, signal: new AbortController().signal }),
    ).rejects.toThrow(/cannot create resource "pods\/eviction"/);
    await expect(watching(nobody)).rejects.toMatchObject({
      kind: 'forbidden',
      message: expect.stringContaining('cannot list resource "nodes"'),
    });
    expect(await nobody.diagnose([{ name: 'kept', cordoned: true }])).toMatchObject([
      { events: [], podsToEvict: 0 },
    ]);
    await expect(watching(stranger)).rejects.toMatchObject({ kind: 'sign-in' });
  });
});
