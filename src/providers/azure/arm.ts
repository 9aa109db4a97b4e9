import type { TokenCredential } from '@azure/core-auth';
import {
  createHttpHeaders,
  createPipelineRequest,
  type HttpClient,
  type Pipeline,
} from '@azure/core-rest-pipeline';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { z } from 'zod';
import type { Bucket, Call, Caller } from '../../core/calls/caller';
import { hasKind, PoolwatchError, signInError } from '../../core/errors';
import { isOnOrigin } from '../endpoint';
import type { ProviderHost } from '../provider-host';
import { bucket } from './buckets';
import { claimsOf, lacksMfa, MFA_CLAIMS } from './claims';
import { AZURE_CLOUDS, cloudOf } from './clouds';
import { credentialsOf, type Audience, type Credentials, type SignIn } from './credentials';
import { DISALLOWED, errorOf, mfaMessage } from './errors';
import { httpClientOver, parseJson } from './http-client';

/** The SDKs would resend a write, carry the token through a redirect, and pick a proxy of their own. */
const UNWANTED_POLICIES = [
  'defaultRetryPolicy',
  'redirectPolicy',
  'proxyPolicy',
  'decompressResponsePolicy',
  'bearerTokenAuthenticationPolicy',
];
const NO_CREDENTIAL: TokenCredential = { getToken: () => Promise.resolve(null) };
const ORIGIN = /^https:\/\/[^/]+/i;
const PAGE_LIMIT = 1000;
const linkSchema = z.object({ nextLink: z.string().nullish() });

export interface ArmRequest extends Audience {
  method?: 'GET' | 'PUT' | 'PATCH' | 'POST' | 'DELETE';
  /** A path with its query, or a whole URL that Azure gave, whose path and query are used untouched. */
  url: string;
  /** What it is about, for messages: "the cluster prod". */
  subject: string;
  /** The service's own limits; Resource Manager's are added. */
  buckets?: Bucket[];
  /** In place of the host's own. */
  signIn?: SignIn;
  body?: unknown;
  ifMatch?: string | null;
  /** Fails instead of overwriting what exists. */
  creates?: boolean;
  /** A read that can be done without. */
  optional?: boolean;
  /** Error statuses that are answers to this request. */
  expects?: (status: number) => boolean;
}

export interface ArmAnswer {
  status: number;
  headers: Record<string, string>;
  /** Undefined when it is empty or not JSON. */
  body: unknown;
}

type SdkClientFactory = (
  credential: TokenCredential,
  subscription: string,
  options: { userAgentOptions: { userAgentPrefix: string } },
) => { pipeline: Pipeline };

export function parseAnswer<T>(schema: z.ZodType<T>, body: unknown, subject: string): T {
  const { data, error } = schema.safeParse(body);
  if (!error) return data;
  const field = error.issues[0]?.path.join('.');
  const message = `Azure's answer about ${subject} could not be read${field ? ` at ${field}` : ''}. Check the endpoint and the proxy.`;
  throw new PoolwatchError('no-answer', message, { code: 'UnreadableAnswer' });
}

/**
 * Azure Resource Manager, through an SDK client's pipeline. Bodies stay raw JSON, since the SDK's models drop the
 * fields that they do not know and its pollers hide an operation's times.
 */
export class Arm {
  readonly credentials: Credentials;
  private readonly pipeline: Pipeline;
  private readonly httpClient: HttpClient;
  private renewedForWrite: string | undefined;
  /** The user is told to sign in again, so a write does not use this token without asking for a newer one. */
  private rejectedForWrite: string | undefined;

  constructor(
    readonly host: ProviderHost,
    createClient: SdkClientFactory,
  ) {
    this.credentials = credentialsOf(host);
    this.httpClient = httpClientOver(host.transport);
    this.pipeline = createClient(NO_CREDENTIAL, '', {
      userAgentOptions: { userAgentPrefix: 'poolwatch' },
    }).pipeline;
    for (const name of UNWANTED_POLICIES) this.pipeline.removePolicy({ name });
  }

  async read(calls: Caller, request: ArmRequest): Promise<ArmAnswer> {
    const { call, token, renew } = await this.prepare(request);
    const shareKey = `azure ${request.tenant ?? ''} ${request.url}`;
    try {
      return await calls.read({ ...call(token), shareKey });
    } catch (error) {
      const fresh = hasKind(error, 'sign-in') ? await renew() : token;
      if (fresh === token) throw error;
      return calls.read({ ...call(fresh), shareKey: `${shareKey} renewed` });
    }
  }

  async get<T>(calls: Caller, request: ArmRequest, schema: z.ZodType<T>): Promise<T> {
    return parseAnswer(schema, (await this.read(calls, request)).body, request.subject);
  }

  /** Every page, or an error: a part of a list would read as machines or pools that are gone. */
  async list<T>(
    calls: Caller,
    request: ArmRequest,
    item: z.ZodType<T>,
    onDate?: (date: string | null) => void,
  ): Promise<T[]> {
    const pageSchema = z.object({ value: z.array(item).nullish() });
    const items: T[] = [];
    const seen = new Set([request.url]);
    for (let reading: Promise<ArmAnswer> | null = this.read(calls, request); reading;) {
      const answer: ArmAnswer = await reading;
      const body: unknown = answer.body;
      onDate?.(answer.headers.date ?? null);
      const url = parseAnswer(linkSchema, body, request.subject).nextLink;
      if (url && (seen.has(url) || seen.add(url).size > PAGE_LIMIT)) {
        const message = `Azure's pages for ${request.subject} never end. Check the endpoint and the proxy.`;
        throw new PoolwatchError('refused', message);
      }
      reading = url ? this.read(calls, { ...request, url }) : null;
      // The next request leaves first, so that this page is checked while that one is on its way.
      if (reading) await Promise.race([reading, nextTurn()]);
      items.push(...(parseAnswer(pageSchema, body, request.subject).value ?? []));
    }
    return items;
  }

  async write(calls: Caller, request: ArmRequest): Promise<ArmAnswer> {
    const { call, token: kept, renew } = await this.prepare(request);
    const token = kept === this.rejectedForWrite ? (this.renewedForWrite = await renew()) : kept;
    try {
      return await calls.write(call(token));
    } catch (error) {
      if (!hasKind(error, 'sign-in')) throw error;
      this.rejectedForWrite = token;
      if (token === this.renewedForWrite) throw error;
      this.renewedForWrite = await renew();
      if (this.renewedForWrite === token) throw error;
      // The caller sends it anew, so that the operation's zero is the attempt that gets accepted.
      throw new PoolwatchError('stale', 'Azure rejected the token, which has been renewed. Ask again.', {
        code: error.code,
      });
    }
  }

  /** Throws if the token shows that this write would meet mandatory MFA, which holds in the public cloud only. */
  async checkMfa(request: ArmRequest): Promise<void> {
    const { token, renew, signIn } = await this.prepare(request);
    if (cloudOf(this.host).endpoint !== AZURE_CLOUDS.AzureCloud.endpoint) return;
    if (!lacksMfa(token) || !lacksMfa(await renew())) return;
    const remedy = signIn.challengeRemedy(cloudOf(this.host).scope, claimsOf(token).tid, MFA_CLAIMS);
    throw signInError(mfaMessage(request.subject), remedy, {
      code: DISALLOWED,
      hostCanSignIn: signIn.id === 'account',
    });
  }

  /** Does all that is slow before the call is handed over, since the instant of sending is measured. */
  private async prepare(request: ArmRequest) {
    const { endpoint, origin, scope } = cloudOf(this.host);
    // An endpoint that stands in front of Azure passes on polling and paging URLs with Azure's own host.
    const target = isOnOrigin(request.url, endpoint) ? request.url.replace(ORIGIN, '') : request.url;
    const url = target.startsWith('/') ? `${origin}${target}` : target;
    if (!isOnOrigin(url, origin)) {
      const message = `Azure pointed outside ${origin} for ${request.subject}, where the token is never sent. Check the endpoint and the proxy.`;
      throw new PoolwatchError('refused', message, { code: 'ForeignOrigin' });
    }
    const { method = 'GET', subscription, tenant } = request;
    const signIn = request.signIn ?? (await this.credentials.signIn());
    const getToken = (renew: boolean) => signIn.token(scope, { subscription, tenant }, { renew });
    const token = await getToken(false);
    const limit = method === 'GET' ? 'arm-reads' : method === 'DELETE' ? 'arm-deletes' : 'arm-writes';
    const buckets = [bucket(limit, subscription ?? tenant ?? ''), ...(request.buckets ?? [])];
    return {
      token,
      signIn,
      call: (bearer: string): Call<ArmAnswer> => ({
        buckets,
        optional: request.optional,
        send: (signal) => this.send({ ...request, url }, { bearer, signIn }, signal),
      }),
      renew: async () => {
        const current = await getToken(false);
        return current === token ? getToken(true) : current;
      },
    };
  }

  private async send(
    request: ArmRequest,
    { bearer, signIn }: { bearer: string; signIn: SignIn },
    abortSignal: AbortSignal,
  ) {
    const { url, method, subject, ifMatch, creates = false } = request;
    const body = request.body === undefined ? undefined : JSON.stringify(request.body);
    const headers = createHttpHeaders({ authorization: `Bearer ${bearer}`, accept: 'application/json' });
    if (body !== undefined) headers.set('content-type', 'application/json');
    if (ifMatch) headers.set('if-match', ifMatch);
    if (creates) headers.set('if-none-match', '*');
    const response = await this.pipeline.sendRequest(
      this.httpClient,
      createPipelineRequest({ url, method, headers, body, abortSignal }),
    );
    const { status } = response;
    const text = response.bodyAsText ?? '';
    // A gateway's error can quote the request's headers.
    const safeText = status < 300 || bearer.length < 8 ? text : text.replaceAll(bearer, '…');
    const answer = { status, headers: response.headers.toJSON(), body: parseJson(safeText) };
    if (status < 300 || request.expects?.(status)) return answer;
    const challengeRemedy = (claims: string) =>
      signIn.challengeRemedy(cloudOf(this.host).scope, claimsOf(bearer).tid, claims);
    const hostCanSignIn = signIn.id === 'account';
    throw errorOf(answer, { subject, creates, signInRemedy: signIn.remedy, hostCanSignIn, challengeRemedy });
  }
}
