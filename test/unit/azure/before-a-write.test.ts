import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { createAksProvider } from '../../../src/providers/aks/provider';
import { createScaleSetProvider } from '../../../src/providers/scale-sets/provider';
import { answering, directCalls as calls, hostOver } from '../../support/replay';

const REF = 'aks:s/g/c';
/** As `az login` prints it for mandatory MFA. */
const CLAIMS = 'eyJhY2Nlc3NfdG9rZW4iOnsiYWNycyI6eyJlc3NlbnRpYWwiOnRydWUsInZhbHVlcyI6WyJwMSJdfX19';
const LOGIN = `az login --tenant t-1 --scope https://management.azure.com/.default --claims-challenge ${CLAIMS}`;
const jwt = (claims) =>
  `e30.${Buffer.from(JSON.stringify({ tid: 't-1', ...claims })).toString('base64url')}.x`;
const person = (...amr) => jwt({ scp: 'user_impersonation', amr });
const allowing = (...actions) => answering(() => ({ body: { value: [{ actions }] } }));
const removal = { action: 'remove-machines', pool: 'work', machines: ['m'] };

describe.each([
  ['AKS', createAksProvider, REF, /agentPools\/deleteMachines\/action on the pool work/],
  ['a scale set', createScaleSetProvider, 'vmss:s/g', /delete\/action on the scale set work/],
])('before a drain on %s', (_name, create, ref, missing) => {
  const check = (token, transport = allowing('*'), settings = {}) =>
    create(hostOver(transport, { env: { POOLWATCH_AZURE_TOKEN: token }, settings })).checkWrite(
      calls,
      removal,
      {
        cluster: { ref },
        pool: { cluster: ref, name: 'work' },
      },
    );

  it('a sign-in without MFA is told the command, and nothing is written', async () => {
    const transport = allowing('*');
    await expect(check(person('pwd'), transport)).rejects.toThrow(LOGIN);
    expect(transport.requests.map(({ method }) => method)).toEqual(['GET']);
  });

  it('a missing right is named', async () => {
    await expect(check('opaque', allowing('*/read'))).rejects.toThrow(missing);
  });

  it.each([
    ['MFA', () => check(person('pwd', 'mfa'))],
    ['the context of MFA', () => check(jwt({ scp: 'x', amr: ['pwd'], acrs: ['p1'] }))],
    ['an application', () => check(jwt({ appid: 'a' }))],
    ['another cloud', () => check(person('pwd'), allowing('*'), { azureCloud: 'AzureChinaCloud' })],
    [
      'rights that cannot be listed',
      () =>
        check(
          'opaque',
          answering(() => ({ status: 403 })),
        ),
    ],
  ])('%s passes', async (_case, run) => {
    await expect(run()).resolves.toBeUndefined();
  });
});

it('a claims challenge is no expired sign-in, and the sign-in that answers it is used at once', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'poolwatch-mfa-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const signIn = (accessToken) =>
    writeFileSync(join(folder, 'az'), `#!/bin/sh\necho '${JSON.stringify({ accessToken })}'`, {
      mode: 0o755,
    });
  const challenge = {
    status: 401,
    headers: { 'www-authenticate': `Bearer realm="", error="insufficient_claims", claims="${CLAIMS}"` },
    body: { error: { code: 'RequestDisallowedByAzure', message: 'Disallowed.' } },
  };
  const transport = answering(({ headers }) =>
    headers.authorization.endsWith(person('mfa')) ? { status: 202 } : challenge,
  );
  const aks = createAksProvider(hostOver(transport, { env: { PATH: folder, HOME: folder } }));
  const create = () =>
    aks.submit(calls, { action: 'create', pool: 'new' }, { cluster: { ref: REF }, pools: [] });

  signIn(person('pwd'));
  const { message } = await create().catch((error) => error);
  expect(message).toMatch(/^Azure requires multi-factor authentication/);
  expect(message).toContain(LOGIN);
  signIn(person('mfa'));
  await expect(create()).resolves.toHaveProperty('handle');
});

it('Doctor asks for the right to poll on the resource group, and warns of a sign-in without MFA', async () => {
  const transport = answering(({ url }) =>
    url.includes('/managedClusters/')
      ? { body: { name: 'c', value: [{ actions: ['*'] }] } }
      : { status: 403 },
  );
  const env = { POOLWATCH_AZURE_TOKEN: person('pwd') };
  const checks = await createAksProvider(hostOver(transport, { env })).doctor(calls, REF);
  expect(checks.filter(({ status }) => status !== 'ok')).toMatchObject([
    { fix: expect.stringContaining(LOGIN) },
    { name: 'Poll operations', fix: expect.stringContaining('the resource group g') },
  ]);
});
