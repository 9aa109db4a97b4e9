import { invalid } from '../../core/errors';
import { findPool } from '../../core/operation/plan/rules';
import type { ChangeOf, CreateOptions, NewPool } from '../../core/pools/change';
import type { ChangeContext } from '../../core/pools/provider';
import { defined, withPaths, without, type Fields } from '../fields';
import { checkLabels, parseTaint } from '../taints';
import { perZone, totalBounds, zoneCount } from './counts';
import { fitDisks } from './disks';
import { seriesOf } from './machine-series';
import { boundsOf, fieldsAt, settingsOf, wireOf } from './pools';
import { addressOf, regionOf } from './reference';
import { poolTaints, TAINT_EFFECTS } from './taints';
import { poolFields, type WirePool } from './wire';

export const CREATE_OPTIONS: readonly (keyof CreateOptions)[] = [
  'count',
  'size',
  'zones',
  'spot',
  'osSku',
  'diskGiB',
  'maxPods',
  'version',
  'labels',
  'taints',
  'tags',
  'autoscale',
  'like',
  'set',
];

/** GKE's own default, stated so that the confirmation and the record can name it. */
const DEFAULT_SIZE = 'e2-medium';
const IMAGE_TYPES: Record<string, string> = { COS: 'COS_CONTAINERD', UBUNTU: 'UBUNTU_CONTAINERD' };
const TAG = /^[\p{Ll}\p{Lo}][\p{Ll}\p{Lo}\p{N}_-]{0,62}=[\p{Ll}\p{Lo}\p{N}_-]{0,63}$/u;
/** GKE sets these itself and refuses them in a request. A run's tag would make a copy that run's to delete. */
const NOT_COPIED = /^(goog-|poolwatch-|sandbox\.gke\.io\/)/;

export function nameProblem(name: string): string | null {
  return /^[a-z](?:[a-z0-9-]{0,38}[a-z0-9])?$/.test(name)
    ? null
    : `"${name}" cannot name a GKE pool. Use up to 40 lowercase letters, digits and hyphens, with a letter first and no hyphen last.`;
}

function checkRange(what: string, value: number | undefined, min: number, max: number): void {
  if (value === undefined || (Number.isInteger(value) && value >= min && value <= max)) return;
  throw invalid(`${what} must be a whole number from ${min} to ${max} on GKE; ${value} is not.`);
}

function checkOptions({ size, labels, tags = {}, diskGiB, maxPods }: CreateOptions): void {
  if (size !== undefined && !/^[a-z][a-z0-9]*(-[a-z0-9]+)+$/i.test(size))
    throw invalid(`"${size}" is not a machine type. Give one such as e2-standard-4.`);
  checkLabels(labels);
  checkRange('The disk size in GiB', diskGiB, 10, 65536);
  checkRange('The most pods on a node', maxPods, 8, 512);
  const wrong = Object.entries(tags).find(([key, value]) => !TAG.test(`${key}=${value}`));
  if (!wrong) return;
  throw invalid(
    `"${wrong.join('=')}" cannot be a tag on GKE. Use up to 63 lowercase letters, digits, "-" and "_", and start the key with a letter.`,
  );
}

/** A zone may be given by its letter alone. */
function zonesIn(region: string, asked: string[]): string[] {
  const zones = asked.map((zone) => (/^[a-z]$/.test(zone) ? `${region}-${zone}` : zone));
  const foreign = zones.find((zone) => !zone.startsWith(`${region}-`));
  if (foreign === undefined) return [...new Set(zones)];
  throw invalid(
    `"${foreign}" is not a zone of ${region}, where the cluster is. Give one such as ${region}-b.`,
  );
}

function copied(labels: Record<string, string> = {}): Record<string, string> {
  return Object.fromEntries(Object.entries(labels).filter(([key]) => !NOT_COPIED.test(key)));
}

function unlessEmpty<T extends object>(value: T): T | undefined {
  return Object.keys(value).length > 0 ? value : undefined;
}

function configOf(change: CreateOptions, model: WirePool | undefined): Fields {
  const base = without(fieldsAt(model?.json ?? {}, 'config'), ['effectiveCgroupMode']);
  // GKE's own image belongs to one version and image type, and it picks that itself.
  if (/^gke-.*-images$/.test(String(fieldsAt(base, 'nodeImageConfig').imageProject)))
    delete base.nodeImageConfig;
  // Each series has its own processors.
  if (change.size && seriesOf(change.size.toLowerCase()) !== seriesOf(model?.config.machineType))
    delete base.minCpuPlatform;
  const added = (change.taints ?? [])
    .map(parseTaint)
    .map((taint) => ({ ...taint, effect: TAINT_EFFECTS[taint.effect] }));
  const kept = (model?.config.taints ?? []).filter(
    ({ key, effect }) =>
      !NOT_COPIED.test(key) && !added.some((one) => one.key === key && one.effect === effect),
  );
  const imageType = change.osSku?.toUpperCase();
  return defined({
    ...base,
    ...defined({ imageType: imageType && (IMAGE_TYPES[imageType] ?? imageType) }),
    ...(change.spot === undefined ? {} : { spot: change.spot, preemptible: undefined }),
    machineType: change.size?.toLowerCase() ?? model?.config.machineType ?? DEFAULT_SIZE,
    labels: unlessEmpty({ ...copied(model?.config.labels), ...change.labels }),
    resourceLabels: unlessEmpty({ ...copied(model?.config.resourceLabels), ...change.tags }),
    taints: unlessEmpty([...kept, ...added]),
  });
}

function baseOf(model: WirePool | undefined): Fields {
  if (!model) return { management: { autoRepair: true, autoUpgrade: true } };
  const settings = settingsOf(model);
  // The copy shares the model's pod range by name; it does not make that range again.
  const ownRange = ['createPodRange', 'podIpv4CidrBlock', 'networkTierConfig'];
  return defined({
    ...settings,
    networkConfig: unlessEmpty(without(fieldsAt(settings, 'networkConfig'), ownRange)),
    autoscaling: unlessEmpty(without(fieldsAt(settings, 'autoscaling'), ['autoprovisioned'])),
  });
}

export function autoscalingFrom(json: Fields, bounds: ReturnType<typeof totalBounds>): Fields {
  return { ...without(fieldsAt(json, 'autoscaling'), ['minNodeCount', 'maxNodeCount']), ...bounds };
}

/** The request's `nodePool`, with the total and the size that it comes to after `set`. */
export function newPool(change: ChangeOf<'create'>, context: ChangeContext, clusterZones: string[]) {
  checkOptions(change);
  const like = change.like === undefined ? undefined : findPool(context.pools, change.like, context.cluster);
  if (typeof like?.actions.copy === 'string') throw invalid(like.actions.copy);
  const model = like && wireOf(like);
  const region = regionOf(addressOf(context.cluster.ref).location);
  const locations = change.zones?.length ? zonesIn(region, change.zones) : (like?.zones ?? clusterZones);
  const zones = zoneCount(locations);
  const bounds = change.autoscale ?? (model && boundsOf(model, zones));
  const wanted = Math.max(like?.desired ?? (bounds ? 0 : 1), bounds?.min ?? 0);
  const fitting = Math.min(Math.ceil(wanted / zones), Math.floor((bounds?.max ?? Infinity) / zones));
  const base = baseOf(model);
  const paths = Object.entries(change.set ?? {}).map(
    ([path, value]) => [path.replace(/^nodePool\./, ''), value] as const,
  );
  const body = withPaths(
    {
      ...base,
      ...defined({
        name: change.pool,
        config: configOf(change, model),
        initialNodeCount: change.count === undefined ? fitting : perZone(change.count, zones, change.pool),
        locations: unlessEmpty(locations),
        version: change.version,
        maxPodsConstraint: change.maxPods && { maxPodsPerNode: change.maxPods },
        autoscaling: change.autoscale && autoscalingFrom(base, totalBounds(change.autoscale, zones)),
      }),
    },
    Object.fromEntries(paths),
  );

  const { data: result, error } = poolFields.safeParse(body);
  if (!result) {
    const [issue] = error.issues;
    throw invalid(
      `${issue?.path.join('.') ?? 'A field'} cannot be set to that value. ${issue?.message ?? ''}.`,
    );
  }
  if (result.name !== change.pool) throw invalid("The pool's name cannot be set as a field. Leave it out.");
  const finalZones = result.locations.length || zones;
  const count = result.initialNodeCount * finalZones;
  const limits = boundsOf(result, finalZones);
  if (limits && change.count !== undefined && (count < limits.min || count > limits.max)) {
    throw invalid(
      `A count of ${count} is outside the autoscaling bounds, ${limits.min} to ${limits.max}. Change one or the other.`,
    );
  }
  const diskPaths = paths.filter(
    ([path]) => /^config($|\.(\w*(disk|ssd)|storagePools$))/i.test(path) && !/\.\d/.test(path),
  );
  const asked = withPaths({ config: defined({ diskSizeGb: change.diskGiB }) }, Object.fromEntries(diskPaths));
  const { config, warnings } = fitDisks(
    fieldsAt(body, 'config'),
    fieldsAt(asked, 'config'),
    fieldsAt(base, 'config'),
  );
  const facts: NewPool = defined({
    autoscale: limits ?? undefined,
    zones: result.locations,
    spot: result.config.spot || result.config.preemptible,
    osSku: result.config.imageType,
    diskGiB: Number(config.diskSizeGb) || undefined,
    maxPods: Number(fieldsAt(body, 'maxPodsConstraint').maxPodsPerNode) || undefined,
    version: result.version,
    labels: result.config.labels,
    taints: poolTaints(result, [result, ...context.pools.map(wireOf)]).taints,
    tags: result.config.resourceLabels,
  });
  return { body: { ...body, config }, count, size: result.config.machineType, newPool: facts, warnings };
}
