import { invalid } from '../../core/errors';
import type { ChangeOf } from '../../core/pools/change';
import type { ChangeContext } from '../../core/pools/provider';
import { RUN_MARK } from '../../core/scenario/marks';
import { sameName } from '../../core/text';
import { defined, withPaths, type Fields } from '../fields';
import { checkLabels, parseTaint } from '../taints';
import { EFFECTS, factsOf } from './pools';
import type { WireGroup } from './wire';

export const CREATE_OPTIONS = [
  ...(['count', 'size', 'spot', 'osSku', 'diskGiB', 'version', 'labels', 'taints', 'tags'] as const),
  ...(['autoscale', 'like', 'set'] as const),
];

/** EKS's own default, spelled out so that the plan can show and check it. */
const DEFAULT_SIZE = 't3.medium';
/** Room to scale, for a group that is given no limits and copies none. */
const DEFAULT_MAXIMUM = 10;
/** A scenario's later steps may take its groups to any count, up to EKS's default quota for one. */
const RUN_LIMITS = { minSize: 0, maxSize: 450 };
const COPIED = [
  ...[
    'instanceTypes',
    'subnets',
    'nodeRole',
    'amiType',
    'capacityType',
    'diskSize',
    'remoteAccess',
    'version',
  ],
  ...['releaseVersion', 'labels', 'taints', 'updateConfig', 'nodeRepairConfig', 'warmPoolConfig'],
];
/** AWS's own cannot be set, and the others would make eksctl or a scenario take the copy for theirs. */
const UNCOPIED_TAG = /^(aws:|alpha\.eksctl\.io\/|eksctl\.|poolwatch)/i;

export function nameProblem(name: string): string | null {
  return /^[0-9A-Za-z][\w-]{0,62}$/.test(name)
    ? null
    : `"${name}" cannot name a node group. Use up to 63 letters, digits, hyphens and underscores, beginning with a letter or digit.`;
}

function copyOf(wire: WireGroup): Fields {
  const { launchTemplate: template, amiType } = wire;
  // A custom image comes from the launch template, and EKS refuses these beside it.
  const left = amiType === 'CUSTOM' ? ['amiType', 'version', 'releaseVersion'] : [];
  if (template) left.push('diskSize', 'remoteAccess');
  if (wire.instanceTypes.length === 0) left.push('instanceTypes');
  return defined({
    ...Object.fromEntries(COPIED.filter((key) => !left.includes(key)).map((key) => [key, wire[key]])),
    // It is read with both its id and its name, and taken with only one.
    launchTemplate: template && {
      ...(template.id ? { id: template.id } : { name: template.name }),
      version: template.version,
    },
  });
}

/** A role and subnets are never guessed: they are taken only where all the cluster's groups have the same. */
function sharedPlacement(groups: WireGroup[]): Fields {
  const only = <T>(values: T[]) => (new Set(values.map(String)).size === 1 ? values[0] : undefined);
  return defined({
    nodeRole: only(groups.map(({ nodeRole }) => nodeRole)),
    subnets: only(groups.map(({ subnets }) => subnets.toSorted())),
  });
}

function scalingOf({ count, autoscale, tags }: ChangeOf<'create'>, model: WireGroup | undefined) {
  const desiredSize = count ?? autoscale?.min ?? model?.scalingConfig.desiredSize ?? 1;
  const { minSize = 0, maxSize = DEFAULT_MAXIMUM } = tags?.[RUN_MARK]
    ? RUN_LIMITS
    : (model?.scalingConfig ?? {});
  const { min, max } = autoscale ?? {
    min: Math.min(minSize, desiredSize),
    max: Math.max(maxSize, desiredSize),
  };
  if (max < 1) throw invalid("A node group's maximum is 1 or more. Raise it.");
  if (desiredSize < min || desiredSize > max)
    throw invalid(`The count (${desiredSize}) is outside the limits of ${min} to ${max}. Change either.`);
  return { minSize: min, maxSize: max, desiredSize };
}

/** A group has one taint of a key and an effect, so a given one replaces the copied one. */
function withTaints(copied: WireGroup['taints'], given: string[]): WireGroup['taints'] {
  const added = given.map(parseTaint).map(({ key, value, effect }) => ({
    ...{ key, effect: EFFECTS[effect] },
    ...(value ? { value } : {}),
  }));
  const replaced = ({ key, effect }: { key: string; effect: string }) =>
    added.some((one) => one.key === key && one.effect === effect);
  return [...copied.filter((taint) => !replaced(taint)), ...added];
}

export function newGroupBody(change: ChangeOf<'create'>, { cluster, pools }: ChangeContext): Fields {
  const { like, size, spot, osSku, version } = change;
  const groups = pools.map((pool) => factsOf(pool).wire);
  const model =
    groups.find(({ nodegroupName }) => nodegroupName === like) ??
    groups.find(({ nodegroupName }) => like !== undefined && sameName(nodegroupName, like));
  checkLabels(change.labels);
  const base = model ? copyOf(model) : { instanceTypes: [DEFAULT_SIZE], ...sharedPlacement(groups) };
  // A release belongs to one version of one image type.
  if (osSku !== undefined || (version !== undefined && version !== model?.version))
    delete base.releaseVersion;
  const inherited = Object.entries(model?.tags ?? {}).filter(([key]) => !UNCOPIED_TAG.test(key));
  const asked = defined({
    nodegroupName: change.pool,
    scalingConfig: scalingOf(change, model),
    instanceTypes: size && [size],
    capacityType: spot === undefined ? undefined : spot ? 'SPOT' : 'ON_DEMAND',
    amiType: osSku,
    diskSize: change.diskGiB,
    version,
    labels: { ...model?.labels, ...change.labels },
    taints: change.taints && withTaints(model?.taints ?? [], change.taints),
    tags: { ...Object.fromEntries(inherited), ...change.tags },
  });
  const body = withPaths({ ...base, ...asked }, change.set);
  if (body.nodegroupName !== change.pool)
    throw invalid("A group's name cannot be set as a field. Leave it out.");
  if (body.launchTemplate && body.diskSize !== undefined)
    throw invalid("The launch template sets this group's disk. Leave the disk size out.");
  const lacking = ['nodeRole', 'subnets'].filter((field) => !body[field]);
  if (lacking.length === 0) return body;
  throw invalid(
    `A node group needs ${lacking.join(' and ')}, and ${cluster.name} has no one choice to take. Copy a group with --like, or give ${lacking.map((field) => `--set ${field}=…`).join(' ')}.`,
  );
}
