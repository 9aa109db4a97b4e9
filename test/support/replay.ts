import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { DEFAULT_SETTINGS } from '../../src/core/settings';
import { RECORDINGS } from './needs';
import { VirtualTime } from './virtual-clock';

export function recordingNames(folder) {
  return readdirSync(join(RECORDINGS, folder)).filter((name) => name.endsWith('.json'));
}

export function readRecording(folder, name) {
  return JSON.parse(readFileSync(join(RECORDINGS, folder, name), 'utf8'));
}

/** A Transport that answers with `answer(request)`, a `{status?, headers?, body?}`, and keeps its `requests`. */
export function answering(answer) {
  const requests = [];
  const transport = async (sent) => {
    const json = sent.headers['content-type']?.includes('json') && sent.body;
    const request = { ...sent, body: json ? JSON.parse(sent.body) : sent.body };
    requests.push(request);
    const { status = 200, headers = {}, body } = await answer(request);
    const text = typeof body === 'string' ? body : body == null ? '' : JSON.stringify(body);
    return { status, headers, body: Readable.from([Buffer.from(text)]) };
  };
  return Object.assign(transport, { requests });
}

const routeOf = ({ method, url }) => `${method} ${decodeURIComponent(new URL(url).pathname).toLowerCase()}`;

/**
 * Replays `{request: {method, url}, response}` exchanges. A request gets the first unused one with its method and
 * path, or else the last that it got. Any other goes to `otherwise`, which by default fails the test.
 */
export function replay(exchanges, otherwise?) {
  const unused = [...exchanges];
  const latest = new Map();
  const transport = answering((request) => {
    const route = routeOf(request);
    const index = unused.findIndex((exchange) => routeOf(exchange.request) === route);
    if (index >= 0) latest.set(route, unused.splice(index, 1)[0].response);
    const response = latest.get(route) ?? otherwise?.(request);
    if (!response) throw new Error(`The recording has no answer to ${route}.`);
    return response;
  });
  return Object.assign(transport, { unused });
}

/** A Caller with no pacing and no retries. */
export const directCalls = {
  read: (call) => call.send(new AbortController().signal),
  write: (call) => call.send(new AbortController().signal),
};

/** A provider's host over this transport, with ready tokens unless `env` is given. Its clock stands still. */
export function hostOver(transport, { settings = {}, ...overrides } = {}) {
  return {
    transport,
    clock: new VirtualTime().newProcess(),
    env: { POOLWATCH_AZURE_TOKEN: 'azure-token', POOLWATCH_GKE_TOKEN: 'gke-token' },
    settings: () => ({ ...DEFAULT_SETTINGS, ...settings }),
    log: () => {},
    ...overrides,
  };
}
