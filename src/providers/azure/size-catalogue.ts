import { z } from 'zod';
import type { Caller } from '../../core/calls/caller';
import { PoolwatchError } from '../../core/errors';
import type { NodeTemplate, Pool } from '../../core/pools/pool';
import type { Arm } from './arm';

const skuSchema = z.object({
  resourceType: z.string().nullish(),
  name: z.string().nullish(),
  capabilities: z.array(z.object({ name: z.string().nullish(), value: z.string().nullish() })).nullish(),
});

type Hardware = Pick<NodeTemplate, 'cpus' | 'memoryGiB' | 'gpus'>;

const UNKNOWN: Hardware = { cpus: null, memoryGiB: null, gpus: null };

function hardwareOf({ capabilities }: z.infer<typeof skuSchema>): Hardware {
  const amount = (name: string) => {
    const value = Number.parseFloat(
      capabilities?.find((capability) => capability.name === name)?.value ?? '',
    );
    return Number.isFinite(value) ? value : null;
  };
  // A constrained size has fewer usable CPUs than its parent.
  const cpus = amount('vCPUsAvailable') ?? amount('vCPUs');
  // The catalogue lists GPUs only for the sizes that have some.
  return { cpus, memoryGiB: amount('MemoryGB'), gpus: amount('GPUs') ?? (cpus === null ? null : 0) };
}

/** A region's VM sizes. The list runs to megabytes, so it is read once and only the figures are kept. */
export class SizeCatalogue {
  private readonly regions = new Map<string, Promise<Map<string, Hardware>>>();

  constructor(private readonly arm: Arm) {}

  async template(
    calls: Caller,
    where: { subscription: string; region: string | null },
    pool: Pool,
    wanted: string | null,
  ): Promise<NodeTemplate> {
    const size = wanted ?? pool.groups[0]?.size ?? null;
    const sizes = size && where.region ? await this.sizesIn(calls, where.subscription, where.region) : null;
    const { os, zones, labels, taints } = pool;
    return { size, ...(sizes?.get(size?.toLowerCase() ?? '') ?? UNKNOWN), os, zones, labels, taints };
  }

  private async sizesIn(calls: Caller, subscription: string, region: string) {
    const key = `${subscription}/${region}`;
    const sizes = this.regions.get(key) ?? this.read(calls, subscription, region);
    this.regions.set(key, sizes);
    try {
      return await sizes;
    } catch (error) {
      this.regions.delete(key);
      if (!(error instanceof PoolwatchError)) throw error;
      this.arm.host.log(`Could not read the VM sizes of ${region}: ${error.message}`);
      return null;
    }
  }

  private async read(calls: Caller, subscription: string, region: string) {
    const filter = encodeURIComponent(`location eq '${region}'`);
    const url = `/subscriptions/${subscription}/providers/Microsoft.Compute/skus?api-version=2021-07-01&$filter=${filter}`;
    const skus = await this.arm.list(
      calls,
      { url, subscription, subject: `the VM sizes of ${region}` },
      skuSchema,
    );
    const sizes = skus.filter(
      ({ resourceType }) => (resourceType ?? 'virtualMachines') === 'virtualMachines',
    );
    return new Map(sizes.map((sku) => [sku.name?.toLowerCase() ?? '', hardwareOf(sku)]));
  }
}
