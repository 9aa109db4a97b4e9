import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, describe, expect, it } from 'vitest';
import { listClusters } from '../../../src/app/discovery';
import { runDoctor } from '../../../src/app/doctor';
import { createEngine } from '../../../src/app/engine';
import { readPools } from '../../../src/app/pools';
import { PoolwatchError } from '../../../src/core/errors';
import { DEMO } from '../../../src/sandbox/demo';
import { MemoryDocuments, MemoryLogStore } from '../../support/memory-store';
import { answering } from '../../support/replay';
import { simulate } from '../../support/simulation';

const ENDPOINT = 'https://endpoint.invalid';
const AKS = 'aks:00000000-0000-4000-8000-000000000001/g/c';
const [GKE, EKS, KUBE] = ['gke:p/us-central1/c', 'eks:us-east-1/c', 'kube:prod'];
const user = { wait: (_title, work) => work(new AbortController().signal), warn() {} };

let home;
beforeEach(() => void (home = mkdtempSync(join(tmpdir(), 'poolwatch-doctor-'))));
afterEach(() => rmSync(home, { recursive: true }));

function file(name, content) {
  writeFileSync(join(home, name), content, { mode: 0o755 });
  return join(home, name);
}

const program = (name, printed) => file(name, `#!/bin/sh\necho '${JSON.stringify(printed)}'\n`) && {};
const az = () => program('az', { accessToken: 't' });
const gcloud = () => program('gcloud', { credential: { access_token: 't' } });
const kubeconfig = (credential) => ({
  KUBECONFIG: file(
    'config',
    JSON.stringify({
      'current-context': 'prod',
      contexts: [{ name: 'prod', context: { cluster: 'c', user: 'u' } }],
      clusters: [{ name: 'c', cluster: { server: ENDPOINT } }],
      users: [{ name: 'u', user: credential }],
    }),
  ),
});
const profile = () => ({
  AWS_PROFILE: 'work',
  AWS_REGION: 'us-east-1',
  AWS_CONFIG_FILE: file('aws', '[profile work]\naws_access_key_id = a\naws_secret_access_key = b\n'),
});
const plugin = () => {
  const apiVersion = 'client.authentication.k8s.io/v1beta1';
  program('helper', { apiVersion, kind: 'ExecCredential', status: { token: 't' } });
  return kubeconfig({ exec: { apiVersion, command: 'helper' } });
};

const rejecting = () => ({ status: 401 });
const dead = () => Promise.reject(new PoolwatchError('unreachable', 'The connection was refused.'));

/** Every request ends in `answer`; none leaves the process. */
function engineWith(env, answer) {
  const endpoints = {
    POOLWATCH_AZURE_ENDPOINT: ENDPOINT,
    POOLWATCH_GKE_ENDPOINT: ENDPOINT,
    POOLWATCH_AWS_ENDPOINT: ENDPOINT,
  };
  return createEngine({
    env: { HOME: home, PATH: home, ...endpoints, ...env },
    transport: answering(answer),
    journal: new MemoryLogStore(),
    documents: new MemoryDocuments(),
  });
}

const failures = ({ checks }) => checks.filter(({ status }) => status === 'failed');

describe.skipIf(process.platform === 'win32')('doctor', () => {
  // Each variable is set beside the sign-in that it outranks.
  it.each([
    [AKS, /^Run "az login"/, az],
    [AKS, /^Set POOLWATCH_AZURE_TOKEN/, () => ({ ...az(), POOLWATCH_AZURE_TOKEN: 't' })],
    [GKE, /^Run "gcloud auth login"/, gcloud],
    [GKE, /^Set POOLWATCH_GKE_TOKEN/, () => ({ ...gcloud(), POOLWATCH_GKE_TOKEN: 't' })],
    [GKE, /^Renew CLOUDSDK_AUTH_ACCESS_TOKEN/, () => ({ ...gcloud(), CLOUDSDK_AUTH_ACCESS_TOKEN: 't' })],
    [GKE, /^Point it at/, () => ({ ...gcloud(), GOOGLE_APPLICATION_CREDENTIALS: join(home, 'absent') })],
    [EKS, /"aws configure --profile work"/, profile],
    [
      EKS,
      /^Renew AWS_ACCESS_KEY_ID/,
      () => ({ ...profile(), AWS_ACCESS_KEY_ID: 'a', AWS_SECRET_ACCESS_KEY: 'b' }),
    ],
    [EKS, /^Set POOLWATCH_AWS_TOKEN/, () => ({ ...profile(), POOLWATCH_AWS_TOKEN: 't' })],
    [KUBE, /new token, and put it in .*config/, () => kubeconfig({ token: 't' })],
    [KUBE, /the tool behind helper/, plugin],
    [KUBE, /^Set POOLWATCH_KUBE_TOKEN/, () => ({ ...plugin(), POOLWATCH_KUBE_TOKEN: 't' })],
  ])('fails a rejected sign-in to %s with the fix %s', async (ref, fix, setUp) => {
    const engine = engineWith(setUp(), rejecting);
    const [named, all] = [await runDoctor(engine, { cluster: ref }, user), await runDoctor(engine, {}, user)];
    expect(named.checks).toEqual(failures(named));
    for (const report of [named, all]) {
      expect(report.ok).toBe(false);
      expect(failures(report)).toMatchObject([{ fix: expect.stringMatching(fix) }]);
      expect(failures(report)[0].detail).not.toMatch(/login|aws configure/);
    }
  });

  it.each([
    [AKS, 'AZURE'],
    [GKE, 'GKE'],
    [EKS, 'AWS'],
  ])('blames only the dead endpoint of %s, and passes no sign-in', async (ref, cloud) => {
    const engine = engineWith({ [`POOLWATCH_${cloud}_TOKEN`]: 't' }, dead);
    const fix = expect.stringContaining(`POOLWATCH_${cloud}_ENDPOINT sends the calls to ${ENDPOINT}`);
    expect((await runDoctor(engine, { cluster: ref }, user)).checks).toMatchObject([
      { status: 'warning' },
      { status: 'failed', fix },
    ]);
    expect(failures(await runDoctor(engine, {}, user))).toMatchObject([{ fix }]);
  });

  it.each([
    ['SERVICE_DISABLED', [/^Enable the Kubernetes Engine API/, /^Enable the Cloud Resource Manager API/]],
    ['IAM_PERMISSION_DENIED', [/^Ask for roles/, /^Ask for the missing right/]],
  ])('asks to enable an API only if Google says so: %s', async (reason, fixes) => {
    const denying = () => ({ status: 403, body: { error: { message: 'No', details: [{ reason }] } } });
    const { checks } = await runDoctor(engineWith(gcloud(), denying), { cluster: GKE }, user);
    expect(checks.flatMap(({ fix }) => fix ?? [])).toEqual(fixes.map((fix) => expect.stringMatching(fix)));
  });

  it('says how to set up each sign-in where there is none', async () => {
    const { cluster, ok, checks } = await runDoctor(engineWith({}, dead), {}, user);
    expect([cluster, ok]).toEqual([null, false]);
    expect(checks.filter(({ fix }) => fix).map(({ name, status }) => `${name}: ${status}`)).toEqual([
      'Kubeconfig: warning',
      'Azure sign-in: warning',
      'Google Cloud sign-in: warning',
      'AWS sign-in: warning',
      'Clusters: failed',
    ]);
  });

  it('shows the sign-in that hides a cluster given by name', async () => {
    const report = await runDoctor(
      engineWith({ POOLWATCH_GKE_TOKEN: 't' }, rejecting),
      { cluster: 'prod' },
      user,
    );
    expect(failures(report).map(({ name }) => name)).toEqual(['Cluster', 'Google Cloud sign-in']);
  });

  it('takes a mended kubeconfig at once', async () => {
    const answer = ({ headers }) =>
      headers.authorization === 'Bearer new' ? { body: { status: { allowed: true } } } : rejecting();
    const engine = engineWith(kubeconfig({ token: 'old' }), answer);
    expect((await runDoctor(engine, {}, user)).ok).toBe(false);
    kubeconfig({ token: 'new' });
    expect((await runDoctor(engine, {}, user)).ok).toBe(true);
  });

  it('passes every sign-in that works, and still refuses a mistyped name', async () => {
    const sim = simulate();
    const { checks } = await sim.run(runDoctor(sim.engine, {}, user));
    expect(checks.filter(({ status }) => status !== 'ok')).toEqual([]);
    expect(checks.map(({ name }) => name)).toEqual(
      expect.arrayContaining(['AKS clusters', 'GKE clusters', 'EKS clusters']),
    );
    await expect(sim.run(runDoctor(sim.engine, { cluster: 'shop-prdo' }, user))).rejects.toThrow(
      'Did you mean',
    );
  });
});

describe('what is listed', () => {
  it("leaves out a group of AKS's own scale sets, by their tags and not its name", async () => {
    const set = (group, tags) => ({
      id: `/subscriptions/s/resourceGroups/${group}/providers/Microsoft.Compute/virtualMachineScaleSets/x`,
      name: 'x',
      tags,
    });
    const managed = { 'aks-managed-poolName': 'web' };
    const sets = [set('MC_g_c_westeurope', managed), set('nodes', managed), set('MC_mine', {})];
    const answer = ({ url }) => ({
      body: { value: url.includes('ScaleSets') ? sets : [{ subscriptionId: 's' }] },
    });
    const { services } = engineWith({ POOLWATCH_AZURE_TOKEN: 't' }, answer);
    const { clusters } = await listClusters(services, { providers: ['vmss'] });
    expect(clusters.map(({ name }) => name)).toEqual(['MC_mine']);
  });

  it.each([
    ['throttled', /machines of web are unknown.*throttling/],
    ['forbidden', /machines of web are unknown.*right/],
  ])('says that a machine list is %s', async (type, said) => {
    const sim = simulate();
    sim.control.inject({ type, path: '/machines', seconds: 6000 });
    const warnings = [];
    const asked = { cluster: DEMO.cluster, pool: DEMO.pool, options: {} };
    const { pools } = await sim.run(
      readPools(sim.engine, asked, { ...user, warn: (line) => warnings.push(line) }),
    );
    expect(pools).toMatchObject([{ machines: null, machinesProblem: expect.any(String) }]);
    expect(warnings).toEqual([expect.stringMatching(said)]);
  });
});
