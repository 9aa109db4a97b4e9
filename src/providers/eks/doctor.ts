import type { Caller } from '../../core/calls/caller';
import { PoolwatchError } from '../../core/errors';
import { checkSignIn, failedCheck } from '../../core/pools/access-check';
import type { Check } from '../../core/pools/provider';
import { listOf, plural } from '../../core/text';
import { endpointFixes } from '../endpoint';
import type { AwsApi } from './api';
import { AutoScaling } from './auto-scaling';
import { Ec2 } from './ec2';
import { orNull } from './errors';
import type { GroupReader } from './groups';
import type { EksOperations } from './operations';
import { scalingNameOf } from './pools';
import { readQuota, STANDARD_QUOTA } from './preflight';
import type { ClusterAddress } from './reference';
import { callerArn, deniedActions } from './rights';
import { ENDPOINT } from './settings';
import type { WireGroup } from './wire';

const TO_READ = ['DescribeCluster', 'ListNodegroups', 'DescribeNodegroup', 'ListUpdates', 'DescribeUpdate'];
const ON_CLUSTER = ['eks:CreateNodegroup', 'eks:TagResource'];
const ON_GROUP = ['eks:UpdateNodegroupConfig', 'eks:UpdateNodegroupVersion', 'eks:DeleteNodegroup'];

/** Tries a read that needs `rights`, and that Poolwatch can do without at a `cost`. */
async function attempt(
  { name, rights, cost }: { name: string; rights: string[]; cost: string },
  describe: () => Promise<string>,
): Promise<Check> {
  try {
    return { name, status: 'ok', detail: await describe() };
  } catch (error) {
    const failed = failedCheck(name, error, { forbidden: `Ask for ${listOf(rights)}.` });
    return { ...failed, status: 'warning', detail: `${cost} ${failed.detail}` };
  }
}

export async function examine(
  { api, reader, operations }: { api: AwsApi; reader: GroupReader; operations: EksOperations },
  calls: Caller,
  address: ClusterAddress,
): Promise<Check[]> {
  const { region } = address;
  const describe = async () => {
    const { source } = await api.credentials.get(region);
    const caller = await callerArn(api, calls, region).catch(orNull);
    return caller ? `${caller}, from ${source}.` : `Keys from ${source}.`;
  };
  let arn = '';
  let group: WireGroup | undefined;
  const reach = async () => {
    const cluster = await reader.cluster(calls, address);
    const groups = await reader.groups(calls, address);
    [arn, group] = [cluster.arn, groups[0]];
    await operations.list(calls, address, group?.nodegroupName ?? null);
    return {
      status: 'ok',
      detail: `${cluster.name} can be read, with ${plural(groups.length, 'node group')}.`,
    } as const;
  };
  const fixes = {
    ...endpointFixes(api.host, ENDPOINT),
    forbidden: `Ask for ${listOf(TO_READ.map((one) => `eks:${one}`))}.`,
  };
  const { checks } = await checkSignIn({ name: 'Sign-in', describe }, { name: 'EKS API', reach, fixes });
  if (checks.some(({ status }) => status !== 'ok')) return checks;

  const scaling = {
    name: 'Auto Scaling',
    rights: ['autoscaling:DescribeAutoScalingGroups', 'autoscaling:DescribeScalingActivities'],
    cost: 'Machines, their times and failed launches are unknown.',
  };
  const quota = {
    name: 'Quota',
    rights: ['servicequotas:GetServiceQuota', 'ec2:Describe{Instances,InstanceTypes,Subnets}'],
    cost: 'Quota and addresses are not checked before a change.',
  };
  const changes = {
    name: 'Changes',
    rights: ['iam:SimulatePrincipalPolicy', 'iam:GetRole'],
    cost: 'The rights to change node groups could not be checked.',
  };
  let denied: string[] = [];
  const optional = await Promise.all([
    attempt(scaling, async () => {
      const name = group && scalingNameOf(group);
      if (!name) return 'There is no Auto Scaling group to read.';
      const autoScaling = new AutoScaling(api, calls, region);
      const [[found]] = await Promise.all([autoScaling.groups([name]), autoScaling.launchFailure(name)]);
      if (!found) throw new PoolwatchError('not-found', `Auto Scaling has no group ${name}.`);
      return 'Machines and their times can be read.';
    }),
    attempt(quota, async () => {
      const ec2 = new Ec2(api, calls, region);
      const [limit] = await Promise.all([
        readQuota(api, calls, region, STANDARD_QUOTA),
        ec2.runningInstances(),
        group && ec2.freeAddresses(group.subnets),
      ]);
      return `${limit} vCPUs of standard instances on demand.`;
    }),
    attempt(changes, async () => {
      const ask = (resource: string | undefined, actions: string[]) =>
        resource ? deniedActions(api, calls, { region, resource, actions }) : Promise.resolve([]);
      denied = (await Promise.all([ask(arn, ON_CLUSTER), ask(group?.nodegroupArn, ON_GROUP)])).flat();
      return "IAM's simulator denies none.";
    }).then((check): Check =>
      denied.length === 0
        ? check
        : { ...check, status: 'warning', detail: 'Some are denied.', fix: `Ask for ${listOf(denied)}.` },
    ),
  ]);
  return [...checks, ...optional];
}
