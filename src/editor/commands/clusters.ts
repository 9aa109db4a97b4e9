import pLimit from 'p-limit';
import * as vscode from 'vscode';
import { invalid } from '../../app/errors';
import { NATIVE_NAMES, referenceForms, referenceFrom } from '../../app/providers';
import type { ClusterRef } from '../../core/pools/cluster';
import { plural, sameName, shortName } from '../../present/format';
import { matchKubeconfig } from '../../app/discovery';
import type { App } from '../app';
import { isSandbox } from '../../app/engines';
import { pick, pickMany, type, waiting } from '../input/ask';
import { chooseCluster } from '../input/places';
import { VIEWS } from '../names';
import { linkKey } from '../preferences';
import type { Target } from '../target';
import { dotted } from '../tooltip';

async function addPins(app: App, refs: ClusterRef[]): Promise<void> {
  const pins = app.preferences.get('pins');
  await app.preferences.set('pins', [
    ...pins,
    ...refs.filter((ref) => !pins.some((other) => sameName(other, ref))),
  ]);
  app.clusters.redraw();
  await vscode.commands.executeCommand(`${VIEWS.clusters}.focus`);
}

export async function pin(app: App, target: Target): Promise<void> {
  const { engine, ref } = await chooseCluster(app, target, 'Pin a cluster');
  if (isSandbox(engine))
    throw invalid('A sandbox cluster is gone when the window closes, so it cannot be pinned.');
  await addPins(app, [ref]);
}

export async function unpin(app: App, target: Target): Promise<void> {
  const pins = app.preferences.get('pins');
  const choices = pins.map((value) => ({ label: shortName(value), description: value, value }));
  const ref =
    target.cluster ??
    (await pick(choices, {
      title: 'Unpin a cluster',
      prompt: 'Choose a cluster',
      whenEmpty: 'No cluster is pinned.',
    }));
  await app.preferences.set(
    'pins',
    pins.filter((other) => !sameName(other, ref)),
  );
  app.clusters.redraw();
}

/** Needs rights on that one cluster only. */
export async function addCluster(app: App): Promise<void> {
  const ref = await type(
    {
      title: 'Add a cluster',
      prompt: `Paste ${NATIVE_NAMES.join(', ')}, or a reference.`,
      example: referenceForms(),
    },
    (text) => {
      const found = referenceFrom(text);
      if (found !== null) return found;
      throw invalid(`Give a resource ID, or ${referenceForms()}.`);
    },
  );
  const { services } = app.engines.real;
  const cluster = await waiting(`Reading ${shortName(ref)}`, async (signal) =>
    (await services.provider(ref)).cluster(services.pacer.caller({ signal }), ref),
  );
  await addPins(app, [cluster.ref]);
}

export async function findClusters(app: App): Promise<void> {
  const { matches, failed } = await waiting('Looking for the clusters of your kubeconfig', async (signal) => {
    await app.scopes.discover();
    const lists = await pLimit(8).map(app.scopes.known(), (scope) =>
      signal.aborted ? null : app.clusters.clustersOf(scope).catch(() => null),
    );
    const clusters = lists.flatMap((list) => list ?? []);
    return {
      matches: await matchKubeconfig(app.engines.real.services, clusters, signal),
      failed: lists.filter((list) => !list).length,
    };
  });
  const unread = failed > 0 ? ` ${plural(failed, 'row')} of the Clusters view could not be read.` : '';
  const refs = await pickMany(
    matches.map(({ cluster, contexts }) => ({
      label: cluster.name,
      description: `context ${contexts.join(', ')}`,
      detail: cluster.ref,
      picked: true,
      value: cluster.ref,
    })),
    {
      title: 'Clusters of your kubeconfig',
      prompt: `Choose those to pin.${unread}`,
      whenEmpty: `No context of your kubeconfig points at a cluster in the subscriptions and projects that are shown.${unread}`,
    },
  );
  await addPins(app, refs);
}

export async function linkContext(app: App, target: Target): Promise<void> {
  const { engine, ref } = await chooseCluster(app, target, 'Link a kubeconfig context');
  const { services } = engine;
  const key = linkKey(ref, isSandbox(engine));
  const { [key]: linked, ...others } = app.preferences.get('links');
  const contexts = await (await services.connector()).contexts();
  const context = await pick<string | undefined>(
    [
      ...contexts.map(({ name, server, current }) => ({
        label: name,
        description: dotted(name === linked && 'linked', current && 'current', server),
        icon: 'link',
        picked: name === linked,
        value: name,
      })),
      ...(linked === undefined
        ? []
        : [{ label: 'No context', description: 'remove the link', icon: 'close', value: undefined }]),
    ],
    {
      title: `Link a context to ${shortName(ref)}`,
      prompt: 'Choose the context that reaches its nodes',
      whenEmpty:
        'Your kubeconfig has no contexts. Add one, or name another file in the setting poolwatch.kubeconfig.',
    },
  );
  await app.preferences.set('links', context === undefined ? others : { ...others, [key]: context });
  app.clusters.refresh();
}

export async function copyReference(app: App, target: Target): Promise<void> {
  await vscode.env.clipboard.writeText((await chooseCluster(app, target, 'Copy a reference')).ref);
}
