import { listOperations } from '../app/history';
import type { Activity } from '../app/live/activity';
import type { Recordings } from '../app/recordings';
import type { ClustersTree } from './clusters/clusters-tree';
import { isInCloud, type Scopes } from './clusters/scopes';
import type { ContextKey } from './names';
import { setContext } from './notify';
import type { Shared } from './shared';

/**
 * Keeps the palette to the commands that have something to act on. Until the engine has loaded no key is set, so
 * those that hide everyday commands are negative: they are hidden only once they are known to be of no use.
 */
export function fitPalette(
  app: Shared & { scopes: Scopes; clusters: ClustersTree; activity: Activity; recordings: Recordings },
): void {
  const { engines, scopes, clusters, activity, recordings, preferences } = app;
  const shown = new Map<ContextKey, boolean>();
  const set = (key: ContextKey, value: boolean) => {
    if (shown.get(key) !== value) setContext(key, value);
    shown.set(key, value);
  };

  function fitClusters(): void {
    const changeable =
      engines.sandbox !== undefined ||
      preferences.get('pins').length > 0 ||
      scopes.known().some(isInCloud) ||
      clusters.opened().some(({ readOnly }) => readOnly === null);
    set('sandbox', engines.sandbox !== undefined);
    set('nothingToChange', scopes.searched && !changeable);
    set('recording', recordings.all().length > 0);
  }

  async function fitOperations(): Promise<void> {
    set('running', activity.running.size > 0);
    set('leftovers', activity.leftovers.length > 0);
    if (shown.get('noHistory') === false) return;
    const { operations } = await listOperations(engines.real, {}, { limit: 1 });
    set('noHistory', operations.length === 0 && activity.runs.length === 0);
  }

  for (const source of [engines, scopes, clusters, recordings]) source.onDidChange(fitClusters);
  activity.onDidChange(() => void fitOperations().catch(app.report));
  fitClusters();
  fitOperations().catch(app.report);
}
