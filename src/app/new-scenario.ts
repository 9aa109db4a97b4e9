import { refuseIfBlocked } from '../core/pools/finding';
import { resolveVersion } from '../core/pools/versions';
import { TEMPLATES, type Template, type TemplateValues } from '../core/scenario/templates';
import { scenarioFrom } from '../formats/scenario-file';
import { accepts, isOwn, type ClusterAtHand } from './drafts';
import { copyablePools, createOptionsOf, fewestNodes, isPossible, newPoolVersions } from './new-pools';
import { runsOf } from './runs';
import type { TimingOptions } from './user';

/** The most pools that any cloud's cluster is expected to hold. */
const MOST_POOLS = 100;
/** The findings that fewer pools mend. */
const SHORTAGES = ['QuotaShort', 'AddressesShort'];

/** The templates that the cluster has the versions or the sizes for. Throws where no pool can be created. */
export async function templatesFor(atHand: ClusterAtHand, signal: AbortSignal): Promise<Template[]> {
  createOptionsOf(atHand);
  const versions = await newPoolVersions(atHand, signal);
  if (accepts(() => resolveVersion('initial', versions, 'a new pool'))) return TEMPLATES;
  const { otherSize } = valuesFor(atHand);
  return TEMPLATES.filter(({ upgrades, varies }) => !upgrades && (!varies || otherSize !== undefined));
}

function valuesFor(atHand: ClusterAtHand): TemplateValues {
  const pools = atHand.context.pools.filter(isOwn);
  const [size, otherSize] = new Set(pools.flatMap(({ groups }) => groups.map((group) => group.size)));
  const like = isPossible(atHand, { size })
    ? undefined
    : copyablePools(atHand).find(({ autoscale }) => autoscale === null)?.name;
  return { cluster: atHand.ref, size, otherSize, like, count: fewestNodes(atHand, { size, like }) ?? 1 };
}

/**
 * A template filled in for the cluster, which has passed a dry run there. It has fewer pools where the limits or the
 * quota leave no room for all. Throws if not even one pool would do.
 */
export async function scenarioText(
  atHand: ClusterAtHand,
  template: Template,
  options: TimingOptions & { signal: AbortSignal },
): Promise<string> {
  const values = valuesFor(atHand);
  const wanted = Math.max(1, Math.min(template.pools ?? 1, MOST_POOLS - atHand.context.pools.length));
  const scenario = scenarioFrom(template.text({ ...values, pools: wanted }), template.id);
  const { room = wanted, findings, ...plan } = await runsOf(atHand.engine).plan(scenario, options);
  const lasting = findings.filter(({ code }) => room === 0 || !SHORTAGES.includes(code));
  refuseIfBlocked({ ...plan, findings: lasting });
  return template.text({ ...values, pools: Math.max(1, Math.min(wanted, room)) });
}
