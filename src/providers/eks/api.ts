import { XMLParser } from 'fast-xml-parser';
import type { z } from 'zod';
import type { Bucket, Call, Caller } from '../../core/calls/caller';
import { hasKind, PoolwatchError } from '../../core/errors';
import { serverOffset } from '../../core/observe/look-back/outside';
import type { Host } from '../../network/host';
import { readText } from '../../network/transport';
import { endpointOverride } from '../endpoint';
import type { AwsCredentials } from './credentials';
import { errorOf } from './errors';
import { ENDPOINT } from './settings';
import { hostOf, queryOf, signedHeaders } from './signing';

/**
 * For each region. EC2's and Service Quotas' are documented. EKS and the others publish none, so theirs are a budget
 * of our own. Polls have their own, so that listing pools never delays one.
 */
const RATES = {
  eks: { size: 100, refillPerSecond: 10 },
  'eks-polls': { size: 20, refillPerSecond: 10 },
  autoscaling: { size: 40, refillPerSecond: 10 },
  ec2: { size: 50, refillPerSecond: 10 },
  servicequotas: { size: 5, refillPerSecond: 5 },
  ssm: { size: 20, refillPerSecond: 10 },
  sts: { size: 20, refillPerSecond: 10 },
  iam: { size: 10, refillPerSecond: 4 },
} satisfies Record<string, Omit<Bucket, 'key'>>;

const QUERY_VERSIONS = { autoscaling: '2011-01-01', ec2: '2016-11-15', sts: '2011-06-15', iam: '2010-05-08' };
const TARGETS = { servicequotas: 'ServiceQuotasV20190624', ssm: 'AmazonSSM' };
const MOST_PAGES = 200;
/** AWS refuses a signature that is five minutes off. Below this, our own clock is the better one. */
const SKEW_SECONDS = 60;

/** It names a service and a path, never a URL, so nothing in an answer can send a signature elsewhere. */
export interface AwsRequest {
  service: Exclude<keyof typeof RATES, 'eks-polls'>;
  region: string;
  method: string;
  path: string;
  query?: Record<string, string | undefined>;
  headers?: Record<string, string>;
  body?: object;
  poll?: boolean;
}

export interface Answer<T> {
  body: T;
  /** The `Date` header. */
  date: string | null;
  requestId: string | null;
}

export function eksRequest(region: string, method: string, path: string, body?: object): AwsRequest {
  return { service: 'eks', region, method, path, body };
}

export function queryRequest(
  service: keyof typeof QUERY_VERSIONS,
  region: string,
  Action: string,
  parameters: Record<string, string> = {},
): AwsRequest {
  const query = { Action, Version: QUERY_VERSIONS[service], ...parameters };
  return { service, region, method: 'GET', path: '/', query };
}

export function rpcRequest(service: keyof typeof TARGETS, region: string, action: string, body: object) {
  const headers = {
    'content-type': 'application/x-amz-json-1.1',
    'x-amz-target': `${TARGETS[service]}.${action}`,
  };
  return { service, region, method: 'POST', path: '/', headers, body } satisfies AwsRequest;
}

/** A list as the query protocol spells it: `NAME.1`, `NAME.2`. */
export function numbered(name: string, values: readonly string[]): Record<string, string> {
  return Object.fromEntries(values.map((value, index) => [`${name}.${index + 1}`, value]));
}

const withNextToken = (request: AwsRequest, token: string): AwsRequest => ({
  ...request,
  query: { ...request.query, [request.service === 'eks' ? 'nextToken' : 'NextToken']: token },
});

const xml = new XMLParser({
  parseTagValue: false,
  ignoreDeclaration: true,
  isArray: (tag) => tag === 'member' || tag === 'item',
});

/** JSON without its nulls, or what an XML document's root holds. Undefined if it is neither. */
function parse(text: string): unknown {
  try {
    if (text.trimStart().startsWith('<')) return Object.values(xml.parse(text) as object)[0];
    return JSON.parse(text || '{}', (_key, value: unknown) => value ?? undefined);
  } catch {
    return undefined;
  }
}

/** IAM has one endpoint in each partition. */
function placeOf({ service, region }: AwsRequest): { host: string; region: string } {
  if (service !== 'iam') return { host: hostOf(service, region), region };
  if (region.startsWith('cn-')) return { host: hostOf('iam', 'cn-north-1'), region: 'cn-north-1' };
  if (region.startsWith('us-gov-')) return { host: 'iam.us-gov.amazonaws.com', region: 'us-gov-west-1' };
  return { host: 'iam.amazonaws.com', region: 'us-east-1' };
}

/** Signs requests and sends them through a `Caller`. The SDK's clients are not used, since they resend and pace by themselves. */
export class AwsApi {
  private skew = 0;

  constructor(
    readonly host: Host,
    readonly credentials: AwsCredentials,
  ) {}

  /** The time to sign with: AWS's own, where this machine's is far from it. */
  now(): number {
    return this.host.clock.now().wall + this.skew;
  }

  async read<T>(calls: Caller, request: AwsRequest, schema: z.ZodType<T>): Promise<Answer<T>> {
    const how = { shareKey: `aws ${JSON.stringify(request)}`, optional: request.service !== 'eks' };
    const call = await this.prepare(request, schema);
    try {
      return await calls.read({ ...call, ...how });
    } catch (error) {
      if (!hasKind(error, 'sign-in')) throw error;
      // The keys may have been replaced, or the refusal may have shown that our clock is off.
      return calls.read(await this.prepare(request, schema, { renew: true }));
    }
  }

  /** Each page's items, up to the last page or until there are `enough`. */
  async pages<T>(
    calls: Caller,
    request: AwsRequest,
    schema: z.ZodType<{ items: T[]; next?: string }>,
    { enough, onDate }: { enough?: (items: T[]) => boolean; onDate?: (date: string | null) => void } = {},
  ): Promise<T[]> {
    const items: T[] = [];
    for (let page = 0, asked = request; page < MOST_PAGES; page++) {
      const { body, date } = await this.read(calls, asked, schema);
      onDate?.(date);
      items.push(...body.items);
      if (!body.next || enough?.(items)) return items;
      asked =
        request.body === undefined
          ? withNextToken(request, body.next)
          : { ...request, body: { ...request.body, nextToken: body.next } };
    }
    throw new PoolwatchError('no-answer', `A list from AWS had not ended after ${MOST_PAGES} pages.`);
  }

  async write<T>(calls: Caller, request: AwsRequest, schema: z.ZodType<T>): Promise<Answer<T>> {
    return calls.write(await this.prepare(request, schema));
  }

  private async prepare<T>(
    request: AwsRequest,
    schema: z.ZodType<T>,
    options?: { renew: boolean },
  ): Promise<Call<Answer<T>>> {
    const { service, method, path, query = {} } = request;
    const { host, region } = placeOf(request);
    const url = `${endpointOverride(this.host, ENDPOINT) ?? `https://${host}`}${path}${queryOf(query)}`;
    const { keys, fix } = await this.credentials.get(request.region, options);
    const body = request.body && JSON.stringify(request.body);
    const plain = { ...(body ? { 'content-type': 'application/json' } : {}), ...request.headers };
    const send = async (signal: AbortSignal) => {
      const signing = { keys, service, region, at: this.now() };
      const headers = await signedHeaders({ method, url, headers: plain, body }, signing);
      const response = await this.host.transport({ method, url, headers, body, signal });
      const date = response.headers.date ?? null;
      const offset = serverOffset({ date, wall: this.host.clock.now().wall });
      if (offset !== null) this.skew = Math.abs(offset) > SKEW_SECONDS ? offset : 0;
      const content = parse(await readText(response));
      if (response.status >= 300) throw errorOf(response.status, response.headers, content, fix);
      const parsed = schema.safeParse(content);
      const requestId = response.headers['x-amzn-requestid'] ?? null;
      if (parsed.success) return { body: parsed.data, date, requestId };
      const field = parsed.error.issues[0]?.path.join('.');
      throw new PoolwatchError(
        'no-answer',
        `AWS's answer could not be read${field ? ` at ${field}` : ''}. Check for a proxy or a sign-in page in between.`,
        { code: 'UnreadableAnswer' },
      );
    };
    const rate = request.poll ? 'eks-polls' : service;
    return { send, buckets: [{ key: `aws-${rate}/${region}`, ...RATES[rate] }] };
  }
}
