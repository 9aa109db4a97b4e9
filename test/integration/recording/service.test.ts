import { execFile, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { parse, parseAllDocuments } from 'yaml';
import { parseArguments } from '../../../src/cli/program';
import { freePorts, missingApiserver, startApiserver } from '../../support/apiserver';
import { ROOT, scratchCli } from '../../support/cli';
import { samplesOf } from '../../support/fleet';
import { describeWith, findProgram, missing } from '../../support/needs';
import { handsOn, until } from '../kube/cluster';

const ACCOUNT = 'system:serviceaccount:poolwatch:poolwatch';
const WORK = { 'kops.k8s.io/instancegroup': 'work' };
const deployed = (name) => join(ROOT, 'deploy', name);
const textOf = (name) => readFileSync(deployed(name), 'utf8');
const run = (name, args) => promisify(execFile)(findProgram(name, 'kubernetes'), args);
const needs = [
  missingApiserver,
  missing.program('kubectl', 'kubernetes', 'run `node scripts/components.mjs kubernetes`'),
  ...['prometheus', 'promtool'].map((name) => missing.program(name, name, 'install Prometheus')),
];

function karpenterKind(kind) {
  const plural = `${kind.toLowerCase()}s`;
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  const versions = [{ name: 'v1', served: true, storage: true, schema }];
  const spec = { group: 'karpenter.sh', scope: 'Cluster', names: { kind, plural }, versions };
  return { metadata: { name: `${plural}.karpenter.sh` }, spec };
}

describeWith(needs, "the recorder under the manifest's role, scraped by a real Prometheus", () => {
  const cli = scratchCli();
  const file = (name, content) => (writeFileSync(join(cli.folder, name), content), join(cli.folder, name));
  const auditLog = join(cli.folder, 'audit.log');
  let apiserver, hands, token, recorder, prometheus, ports;

  const get = (path, port = ports.recorder) => fetch(`http://127.0.0.1:${port}${path}`);
  const ask = async (path) => (await (await get(`/api/v1/${path}`, ports.prometheus)).json()).data;
  const query = async (expr) => (await ask(`query?query=${encodeURIComponent(expr)}`)).result;
  const valueOf = async (expr) => Number((await query(expr))[0]?.value[1]);
  const history = async () => (await cli.run(['history', '--json'])).json.operations;

  async function startRecorder() {
    const args = ['record', 'kube:local', 'kube:dead', '--listen', String(ports.recorder), '--json'];
    recorder = cli.start(args, { env: { KUBECONFIG: join(cli.folder, 'kubeconfig') } });
    await recorder.says(/Recording 2 clusters/);
  }

  beforeAll(async () => {
    const rules = [{ level: 'Metadata', users: [ACCOUNT], omitStages: ['RequestReceived'] }];
    const policy = file(
      'audit.json',
      JSON.stringify({ apiVersion: 'audit.k8s.io/v1', kind: 'Policy', rules }),
    );
    apiserver = await startApiserver({ flags: { 'audit-policy-file': policy, 'audit-log-path': auditLog } });
    const { request } = apiserver;
    hands = handsOn(apiserver);
    const [dead, ...free] = await freePorts(3);
    ports = { recorder: free[0], prometheus: free[1] };
    const config = {
      global: { scrape_interval: '500ms' },
      rule_files: [deployed('alerts.yaml')],
      scrape_configs: [
        { job_name: 'poolwatch', static_configs: [{ targets: [`127.0.0.1:${ports.recorder}`] }] },
      ],
    };
    const flags = [
      `--config.file=${file('prometheus.json', JSON.stringify(config))}`,
      `--storage.tsdb.path=${join(cli.folder, 'tsdb')}`,
      `--web.listen-address=127.0.0.1:${ports.prometheus}`,
    ];
    prometheus = spawn(findProgram('prometheus'), flags, { env: {}, stdio: 'ignore' });

    await until(() => request('GET', '/api/v1/namespaces/kube-node-lease'));
    const asAdmin = [
      '--kubeconfig',
      file('admin', apiserver.kubeconfig),
      '--cache-dir',
      join(cli.folder, 'cache'),
    ];
    await run('kubectl', [...asAdmin, 'apply', '--warnings-as-errors', '-f', deployed('kubernetes.yaml')]);
    for (const kind of ['NodePool', 'NodeClaim'])
      await request('POST', '/apis/apiextensions.k8s.io/v1/customresourcedefinitions', karpenterKind(kind));
    const nodePool = { apiVersion: 'karpenter.sh/v1', kind: 'NodePool', metadata: { name: 'spot' } };
    await until(() =>
      request('POST', '/apis/karpenter.sh/v1/nodepools', { ...nodePool, spec: { template: { spec: {} } } }),
    );
    await hands.addNode('old', WORK);

    ({ token } = (
      await request('POST', '/api/v1/namespaces/poolwatch/serviceaccounts/poolwatch/token', { spec: {} })
    ).status);
    const kubeconfig = JSON.parse(apiserver.kubeconfigFor(token));
    kubeconfig.clusters.push({ name: 'dead', cluster: { server: `https://127.0.0.1:${dead}` } });
    kubeconfig.contexts.push({ name: 'dead', context: { cluster: 'dead', user: 'local' } });
    file('kubeconfig', JSON.stringify(kubeconfig));
    await startRecorder();
  });

  afterAll(async () => {
    if (prometheus?.kill('SIGKILL')) await once(prometheus, 'close');
    await apiserver?.stop();
    await cli.dispose();
  });

  it('shows which cluster is up, and a node and a pod from their wait to its end', async () => {
    const { request } = apiserver;
    await until(async () => expect(await valueOf('poolwatch_cluster_up{cluster="kube:local"}')).toBe(1));
    expect(await valueOf('poolwatch_cluster_up{cluster="kube:dead"}')).toBe(0);
    const conditions = [{ type: 'PodScheduled', status: 'False', reason: 'Unschedulable' }];
    await hands.addPod('web-1', undefined);
    await hands.setPod('web-1', { phase: 'Pending', conditions });
    await request('POST', '/api/v1/nodes', { metadata: { name: 'watched', labels: WORK } });
    await recorder.says(/Scale work/);
    await until(async () => expect(await valueOf('poolwatch_nodes_waiting{pool="work"}')).toBe(1));
    await until(async () => expect(await valueOf('poolwatch_pods_waiting')).toBe(1));

    await request('PATCH', '/api/v1/nodes/watched/status', {
      status: { conditions: [{ type: 'Ready', status: 'True' }] },
    });
    await request('PATCH', '/api/v1/nodes/watched', { spec: { taints: null } });
    const binding = { metadata: { name: 'web-1' }, target: { name: 'watched' } };
    await request('POST', '/api/v1/namespaces/default/pods/web-1/binding', binding);
    await until(async () => expect(await valueOf('sum(poolwatch_operations_total)')).toBe(1));
    await until(async () =>
      expect(await valueOf('sum(poolwatch_node_phase_seconds_count{from="registered"})')).toBe(1),
    );
    await until(async () =>
      expect(
        await valueOf('poolwatch_pods_waiting + sum by (cluster, job, instance) (poolwatch_nodes_waiting)'),
      ).toBe(0),
    );
  });

  it('answers every query of the dashboard, and loads every rule', async () => {
    const { panels, templating } = JSON.parse(textOf('dashboard.json'));
    const filled = (expr) => expr.replaceAll('$__range', '1d').replace(/\$(cluster|pool)/g, '.*');
    const queries = panels.flatMap(({ targets }) => targets.map(({ expr }) => filled(expr)));
    expect(queries.length).toBeGreaterThan(10);
    for (const expr of queries)
      expect(
        (await query(expr)).filter(({ value }) => Number.isFinite(Number(value[1]))),
        expr,
      ).not.toEqual([]);
    for (const variable of templating.list.filter(({ type }) => type === 'query')) {
      const [, series, label] = /^label_values\((.*), (\w+)\)$/.exec(filled(variable.query));
      expect(await ask(`label/${label}/values?match[]=${encodeURIComponent(series)}`)).not.toEqual([]);
    }
    const names = (groups) =>
      groups.flatMap(({ rules }) => rules.map((one) => one.name ?? one.alert ?? one.record)).sort();
    expect(names((await ask('rules')).groups)).toEqual(names(parse(textOf('alerts.yaml')).groups));
  });

  it('serves what promtool accepts, with no secret and no name of a node or pod', async () => {
    const text = await (await get('/metrics')).text();
    execFileSync(findProgram('promtool'), ['check', 'metrics'], { input: text });
    const served = new Set(samplesOf(text).map(({ name }) => `poolwatch_${name}`));
    expect([...served]).toEqual(expect.arrayContaining(textOf('alerts.yaml').match(/(?<!:)poolwatch_\w+/g)));
    for (const secret of [token, '127.0.0.1', '"watched"', 'web-1']) expect(text).not.toContain(secret);
    expect(await (await get('/healthz')).text()).toBe('ok\n');
    expect((await get('/')).status).toBe(404);
    const second = await cli.run(['record', 'kube:local', '--listen', String(ports.recorder)]);
    expect([second.code, second.stderr]).toEqual([2, expect.stringContaining('Cannot listen on 127.0.0.1')]);
  });

  it('ends at SIGTERM, and after a restart has each node in the history once', async () => {
    recorder.child.kill('SIGTERM');
    const { code, json, stderr } = await recorder.done;
    expect([code, json.clusters]).toMatchObject([
      0,
      [
        { cluster: 'kube:local', up: true, succeeded: 1 },
        { cluster: 'kube:dead', up: false },
      ],
    ]);
    expect(stderr + cli.journalText()).not.toContain(token);
    await hands.addNode('missed', WORK);
    await startRecorder();
    await until(async () => expect(await history()).toHaveLength(2));
    const operations = await history();
    expect(operations).toMatchObject([
      { outcome: 'succeeded', zero: 'unknown', nodeTimings: [{ name: 'missed', registered: 0 }] },
      { nodeTimings: [{ name: 'watched' }] },
    ]);
    const exported = file(
      'missed.json',
      (await cli.run(['export', operations[0].id, '--format', 'json'])).stdout,
    );
    const env = { POOLWATCH_HOME: join(cli.folder, 'other') };
    await cli.run(['import', exported], { env });
    const [imported] = (await cli.run(['history', '--json'], { env })).json.operations;
    expect(imported.nodeTimings).toEqual(operations[0].nodeTimings);
  });

  it('was refused nothing, and only read', () => {
    const requests = readFileSync(auditLog, 'utf8')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    expect(requests.filter(({ responseStatus }) => [401, 403].includes(responseStatus?.code))).toEqual([]);
    expect(requests.filter(({ verb }) => !['get', 'list', 'watch'].includes(verb))).toEqual([]);
    expect(requests.map(({ objectRef }) => objectRef?.resource)).toEqual(
      expect.arrayContaining(['nodes', 'pods', 'events', 'leases', 'nodepools', 'nodeclaims']),
    );
  });

  it('prunes only once that is confirmed', async () => {
    const prune = (...flags) => cli.run(['prune', '--before', '2999-01-01', '--json', ...flags]);
    expect((await prune('--dry-run')).json).toMatchObject({ dryRun: true, operations: { length: 2 } });
    expect((await prune()).code).toBe(2);
    expect((await prune('--yes')).json.operations).toHaveLength(2);
    expect(await history()).toEqual([]);
  });

  it("passes the rules' tests, and is started by the manifest and the unit with arguments that it takes", async () => {
    await run('promtool', ['test', 'rules', deployed('alerts.test.yaml')]);
    const { spec } = parseAllDocuments(textOf('kubernetes.yaml')).at(-1).toJS();
    const unit = /^ExecStart=.*\/poolwatch\.js (.*)$/m.exec(textOf('poolwatch.service'))[1].split(' ');
    for (const args of [spec.template.spec.containers[0].args, unit])
      expect(parseArguments(args)).not.toBeNull();
  });
});
