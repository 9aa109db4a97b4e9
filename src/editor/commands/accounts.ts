import { hasKind, invalid } from '../../app/errors';
import type { Scope } from '../../core/pools/cluster';
import { SCOPE_KINDS } from '../../app/providers';
import type { App } from '../app';
import { pick, pickMany, type, waiting } from '../input/ask';
import { commaList } from '../../app/input';
import { remedyFor } from '../remedy';
import { dotted } from '../tooltip';

type Kind = (typeof SCOPE_KINDS)[number];

export async function signIn(app: App): Promise<void> {
  const { preferences, account } = app;
  const { kind } = account;
  const { providerHost, pacer } = app.engines.real.services;
  const scope = kind.scope(providerHost);
  const session = await account.signIn(scope);
  const all = await waiting('Listing your tenants', (signal) =>
    kind.tenants(providerHost, pacer.caller({ signal }), session.accessToken),
  );
  const earlier = preferences.get('tenants');
  const tenants =
    all.length === 1
      ? all
      : await pickMany(
          all.map((tenant) => ({
            label: tenant.name,
            description: tenant.id,
            picked: earlier.some(({ id }) => id === tenant.id),
            value: tenant,
          })),
          {
            title: `Sign in to ${kind.cloud}`,
            prompt: `Choose your tenants. With none, ${kind.fallback.program} is used instead`,
            whenEmpty: `${session.account.label} belongs to no ${kind.cloud} tenant. Sign in with another account.`,
          },
        );
  for (const { id } of tenants) await account.signIn(scope, id, session.account);
  await preferences.set(
    'account',
    tenants.length > 0 ? { id: session.account.id, label: session.account.label } : null,
  );
  await preferences.set('tenants', tenants);
  app.clusters.refresh();
  const scopeKind = SCOPE_KINDS.find(({ provider }) => provider === kind.provider);
  if (scopeKind && tenants.length > 0) await chooseScopes(app, scopeKind);
  else await app.scopes.choose(kind.provider, undefined);
}

async function pickScopes(
  app: App,
  { provider, title, whenNone = '' }: Kind,
  found: Scope[],
): Promise<Scope[]> {
  const chosen = app.preferences.get('chosen')[provider] ?? [];
  const tenants = app.preferences.get('tenants');
  const isChosen = ({ id }: Scope) => chosen.some((scope) => scope.id === id);
  const scopes = [...found, ...chosen.filter(({ id }) => !found.some((scope) => scope.id === id))];
  return pickMany(
    scopes
      .sort((a, b) => Number(isChosen(b)) - Number(isChosen(a)) || a.name.localeCompare(b.name))
      .map((scope) => ({
        label: scope.name,
        description: dotted(
          scope.id !== scope.name && scope.id,
          tenants.length > 1 && tenants.find(({ id }) => id === scope.tenant)?.name,
        ),
        picked: isChosen(scope),
        value: scope,
      })),
    {
      title: `${title}s`,
      prompt: 'Choose those to show. With none chosen, all are shown',
      whenEmpty: `Your account can see none. ${whenNone}`,
    },
  );
}

/** Offers the list where there is one, and else asks for ids. */
async function pickOrTypeScopes(
  app: App,
  kind: Kind,
  { pattern, rule }: NonNullable<Kind['typedId']>,
  found: Scope[],
  problem: string | undefined,
): Promise<Scope[]> {
  const { provider, noun } = kind;
  const title = `${kind.title}s`;
  const ways = [
    {
      label: `Choose from my ${noun}s`,
      description: `${found.length} found`,
      icon: 'checklist',
      value: true,
    },
    { label: `Type ${noun} IDs`, icon: 'edit', value: false },
  ];
  if (found.length > 0 && (await pick(ways, { title, prompt: `Which ${noun}s should be shown?` })))
    return pickScopes(app, kind, found);
  const value = (app.preferences.get('chosen')[provider] ?? []).map(({ id }) => id).join(', ');
  const prompt = `${problem ? `${problem} ` : ''}Give ${noun} IDs, with commas between.`;
  return type({ title, prompt, value }, (text) =>
    commaList(text).map((id) => {
      if (!pattern.test(id)) throw invalid(`"${id}" is not a ${noun} ID, which has ${rule}.`);
      return { provider, id, name: id };
    }),
  );
}

async function chooseScopes(app: App, kind: Kind): Promise<void> {
  const { provider, noun, typedId } = kind;
  const { scopes, problem } = await waiting(`Listing your ${noun}s`, () => app.scopes.find(provider));
  if (remedyFor(problem?.error) === 'signIn' && app.preferences.get('tenants').length === 0)
    return signIn(app);
  if (problem && (hasKind(problem.error, 'sign-in') || !typedId)) throw problem.error;
  let chosen: Scope[] = [];
  if (typedId) chosen = await pickOrTypeScopes(app, kind, typedId, scopes, problem?.message);
  else if (scopes.length !== 1) chosen = await pickScopes(app, kind, scopes);
  await app.scopes.choose(provider, chosen.length > 0 ? chosen : undefined);
}

/** Each provider's command for choosing its scopes, by name. */
export const SCOPE_CHOOSERS = Object.fromEntries(
  SCOPE_KINDS.flatMap((kind) =>
    kind.command ? [[kind.command, (app: App) => chooseScopes(app, kind)]] : [],
  ),
);
