import { newClusters, newContexts, newUsers } from '@kubernetes/client-node/dist/config_types.js';
import { parseDocument } from 'yaml';
import { z } from 'zod';
import { invalid } from '../../core/errors';
import { listOf } from '../../core/text';

const text = z.string().nullish();
const entries = z.array(z.record(z.string(), z.unknown())).nullish();
const fileSchema = z.object({
  clusters: entries,
  users: entries,
  contexts: entries,
  'current-context': text,
});

const clusterSchema = z.object({
  server: z.string(),
  caData: text,
  caFile: text,
  skipTLSVerify: z.boolean(),
  tlsServerName: text,
  proxyUrl: text,
});

const execSchema = z.object({
  apiVersion: text,
  command: z.string().min(1),
  args: z.array(z.coerce.string()).nullish(),
  env: z.array(z.object({ name: z.string(), value: z.coerce.string() })).nullish(),
  installHint: text,
  provideClusterInfo: z.boolean().nullish(),
});

const userSchema = z.object({
  token: text,
  tokenFile: text,
  certData: text,
  certFile: text,
  keyData: text,
  keyFile: text,
  username: text,
  password: text,
  impersonateUser: text,
  exec: execSchema.nullish(),
  authProvider: z
    .object({ config: z.object({ 'id-token': text, 'access-token': text }).nullish() })
    .nullish(),
});

export type ExecPlugin = z.infer<typeof execSchema>;

/** Relative paths in an entry start from the `folder` of the file that it came from. */
interface Entry {
  name: string;
  folder: string;
}

export interface Kubeconfig {
  /** Names it in a message. */
  source: string;
  current: string | null;
  contexts: { name: string; cluster: string; user?: string }[];
  clusters: (Entry & { server: string })[];
  users: Entry[];
}

export interface ResolvedContext {
  name: string;
  cluster: z.infer<typeof clusterSchema> & { folder: string };
  user: z.infer<typeof userSchema> & { folder: string };
}

const SKIP_BROKEN = { onInvalidEntry: 'filter' } as const;

/** A parser's own message quotes the text, which holds keys, so only the line is named. */
function readYaml(content: string, source: string): unknown {
  const document = parseDocument(content, { uniqueKeys: false, logLevel: 'silent' });
  const [error] = document.errors;
  try {
    if (!error) return document.toJS() ?? {};
  } catch {
    // Aliases that lead nowhere or expand without bound are reported below.
  }
  const line = error?.linePos ? ` (line ${error.linePos[0].line})` : '';
  throw invalid(`The kubeconfig ${source} is not valid YAML${line}. Mend it, or name another.`);
}

export function parseKubeconfig(content: string, source: string, folder = ''): Kubeconfig {
  const file = fileSchema.safeParse(readYaml(content, source)).data;
  if (!file) throw invalid(`${source} is not a kubeconfig. Name a file with clusters, users and contexts.`);
  // The library does not know `tokenFile`.
  const tokenFileOf = (name: string) =>
    userSchema.pick({ tokenFile: true }).safeParse(file.users?.find((user) => user.name === name)?.user).data;
  return {
    source,
    current: file['current-context'] || null,
    contexts: newContexts(file.contexts, SKIP_BROKEN),
    clusters: newClusters(file.clusters, SKIP_BROKEN).map((cluster) => ({ ...cluster, folder })),
    users: newUsers(file.users, SKIP_BROKEN).map((user) => ({ ...user, ...tokenFileOf(user.name), folder })),
  };
}

/** As kubectl merges a list of files: the first to define a name, or the current context, wins. */
export function mergeKubeconfigs(files: Kubeconfig[], source: string): Kubeconfig {
  const contexts = files.flatMap((file) => file.contexts);
  return {
    source,
    current: files.find(({ current }) => current !== null)?.current ?? null,
    contexts: contexts.filter(({ name }, index) => contexts.findIndex((c) => c.name === name) === index),
    clusters: files.flatMap((file) => file.clusters),
    users: files.flatMap((file) => file.users),
  };
}

export function resolveContext(config: Kubeconfig, wanted: string | undefined): ResolvedContext {
  const { source, contexts } = config;
  const name = wanted ?? config.current ?? (contexts.length === 1 ? contexts[0]?.name : undefined);
  const context = contexts.find((candidate) => candidate.name === name);
  if (!context) {
    const lack = name === undefined ? 'no current context' : `no context named "${name}"`;
    const names = listOf(contexts.map((candidate) => candidate.name));
    const remedy = names ? `Choose among ${names}.` : 'Add one, or name another kubeconfig.';
    throw invalid(`The kubeconfig ${source} has ${lack}. ${remedy}`);
  }

  function read<T>(what: string, schema: z.ZodType<T>, among: Entry[], key: string) {
    const entry = among.find((candidate) => candidate.name === key);
    const parsed = schema.safeParse(entry);
    if (entry && parsed.success) return { ...parsed.data, folder: entry.folder };
    const fault = entry
      ? `has a bad ${parsed.error?.issues[0]?.path.join('.') ?? 'field'}`
      : 'is missing or incomplete';
    throw invalid(`The ${what} "${key}" of the context "${name ?? ''}" ${fault}. Mend it in ${source}.`);
  }
  const cluster = read('cluster', clusterSchema, config.clusters, context.cluster);
  return {
    name: context.name,
    cluster: {
      ...cluster,
      server: cluster.server.includes('://') ? cluster.server : `https://${cluster.server}`,
    },
    user: context.user === undefined ? { folder: '' } : read('user', userSchema, config.users, context.user),
  };
}
