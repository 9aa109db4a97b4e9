import { generate } from 'selfsigned';

const DAY_MS = 86_400_000;

/** A self-signed certificate for loopback. An EC key takes milliseconds to make, where RSA can take seconds. */
export function newCertificate() {
  return generate([{ name: 'commonName', value: 'Poolwatch sandbox' }], {
    keyType: 'ec',
    algorithm: 'sha256',
    notBeforeDate: new Date(Date.now() - DAY_MS),
    notAfterDate: new Date(Date.now() + 365 * DAY_MS),
    extensions: [
      { name: 'basicConstraints', cA: true, critical: true },
      { name: 'keyUsage', digitalSignature: true, keyCertSign: true, critical: true },
      {
        name: 'subjectAltName',
        altNames: [
          { type: 7, ip: '127.0.0.1' },
          { type: 2, value: 'localhost' },
        ],
      },
    ],
  });
}
