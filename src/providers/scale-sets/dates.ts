import { z } from 'zod';
import type { Caller } from '../../core/calls/caller';
import { PoolwatchError } from '../../core/errors';
import type { DatedMachine, DatedMachines } from '../../core/observe/look-back/outside';
import type { ClusterRef } from '../../core/pools/cluster';
import type { DatingOptions } from '../../core/pools/provider';
import { sameName } from '../../core/text';
import type { Arm, ArmRequest } from '../azure/arm';
import { bucket } from '../azure/buckets';
import { groupPlace, lastSegment } from '../azure/references';
import { CloudClock, epochSeconds } from '../machine-dates';
import { computeRequest, instancesRequest, membersRequest, WITH_STATES } from './requests';
import { scaleSetSchema, type ScaleSet } from './wire';

/** AKS's bootstrap script prints it in systemd's words. In the log tail beside it, a quote is escaped. */
const KERNEL_START = /"KernelStartTime":\s*"\w{3} (\d{4}-\d\d-\d\d) (\d\d:\d\d:\d\d) UTC"/;
/** A machine that boots this long after it was made has been reimaged, or started again, for its present node. */
const REUSED_AFTER_SECONDS = 1800;

const text = z.string().nullish();

/** The message holds a log tail, which goes no further than this. */
const bootedSchema = text.transform((message) => {
  const [, day, time = ''] = KERNEL_START.exec(message ?? '') ?? [];
  return day ? epochSeconds(`${day}T${time}Z`) : null;
});

const statuses = z.array(z.object({ message: bootedSchema })).nullish();

const vmSchema = z.object({
  id: z.string(),
  tags: z.record(z.string(), z.string()).nullish(),
  properties: z
    .object({
      timeCreated: text,
      provisioningState: text,
      osProfile: z.object({ computerName: text }).nullish(),
      virtualMachineScaleSet: z.object({ id: text }).nullish(),
      instanceView: z.object({ extensions: z.array(z.object({ statuses })).nullish() }).nullish(),
    })
    .nullish(),
});

type Vm = z.infer<typeof vmSchema>;

/** Azure does not say when it started a machine: the times of its statuses are those of the latest update. */
function datesOf({ id, properties }: Vm): DatedMachine {
  const created = epochSeconds(properties?.timeCreated);
  const reports = properties?.instanceView?.extensions?.flatMap((extension) => extension.statuses ?? []);
  const booted = reports?.find(({ message }) => message !== null)?.message ?? null;
  const reused = created !== null && booted !== null && booted - created > REUSED_AFTER_SECONDS;
  return {
    name: properties?.osProfile?.computerName?.toLowerCase() ?? lastSegment(id),
    providerId: `azure://${id}`,
    requested: reused ? null : created,
    launched: null,
    booted,
  };
}

/** The machines of a resource group, dated with one listing for each scale set. */
export class GroupDates {
  private readonly clock: CloudClock;

  constructor(
    private readonly arm: Arm,
    private readonly calls: Caller,
    private readonly group: ClusterRef,
    private readonly options: DatingOptions,
  ) {
    this.clock = new CloudClock(arm.host.clock);
  }

  async ofScaleSets(poolOf: (set: ScaleSet) => string | undefined): Promise<DatedMachines[]> {
    const buckets = [bucket('compute-set-lists', groupPlace(this.group).subscription)];
    const request = computeRequest(this.group, 'virtualMachineScaleSets', buckets);
    const dated = (await this.list(request, scaleSetSchema)).map(async (set) => {
      const pool = poolOf(set);
      return this.isWanted(pool) ? [this.dated(pool, await this.membersOf(set))] : [];
    });
    return (await Promise.all(dated)).flat();
  }

  /** Those outside any scale set. Azure lists these without their instance view, and so without a boot time. */
  async ofSingleVms(poolOf: (vm: Pick<Vm, 'tags'>) => string | undefined): Promise<DatedMachines[]> {
    const buckets = [bucket('compute-vm-lists', groupPlace(this.group).subscription)];
    const all = await this.list(computeRequest(this.group, 'virtualMachines', buckets), vmSchema);
    const vms = all.filter(({ properties }) => !properties?.virtualMachineScaleSet);
    const of = (pool: string) => vms.filter((vm) => poolOf(vm) === pool);
    return [...new Set(vms.map(poolOf))].flatMap((pool) =>
      this.isWanted(pool) ? this.dated(pool, of(pool)) : [],
    );
  }

  /** Each pool costs a listing, and on AKS a call from the subscription's scarcest limit. */
  private isWanted(pool: string | undefined): pool is string {
    return Boolean(pool) && sameName(pool, this.options.pool ?? pool);
  }

  private dated(pool: string, vms: Vm[]): DatedMachines {
    // One whose Node has just gone would pass for one that has yet to register.
    const staying = vms.filter(({ properties }) => properties?.provisioningState !== 'Deleting');
    return { pool, clock: this.clock.sample, machines: staying.map(datesOf) };
  }

  private membersOf(set: ScaleSet): Promise<Vm[]> {
    const flexible = set.properties?.orchestrationMode === 'Flexible';
    const request = flexible
      ? membersRequest(this.group, set)
      : instancesRequest(this.group, set, WITH_STATES);
    return this.list(request, vmSchema);
  }

  private async list<T>(request: ArmRequest, item: z.ZodType<T>): Promise<T[]> {
    try {
      return await this.arm.list(this.calls, { ...request, optional: true }, item, this.clock.note);
    } catch (error) {
      if (!(error instanceof PoolwatchError)) throw error;
      const { group } = groupPlace(this.group);
      this.options.onMissing(`Machines in the resource group ${group} are not dated. ${error.message}`);
      return [];
    }
  }
}
