import type { Bucket } from '../../core/calls/caller';

/** Azure's documented limits, each as its size and its refill a second. */
const LIMITS = {
  'arm-reads': [250, 25],
  'arm-writes': [200, 10],
  'arm-deletes': [200, 10],
  'aks-put': [20, 1 / 60],
  'aks-status': [200, 2],
  'aks-cluster': [60, 1],
  'aks-clusters': [500, 1],
  'aks-other': [60, 1],
  'compute-status': [15_000, 5000 / 60],
  'compute-operation': [45, 15 / 60],
  'compute-set-lists': [1080, 360 / 60],
  'compute-set-instances': [30, 10 / 60],
  'compute-set-read': [36, 12 / 60],
  'compute-set-update': [12, 4 / 60],
  'compute-vm-lists': [900, 300 / 60],
  'compute-vm-reads': [24_000, 8000 / 60],
} satisfies Record<string, [number, number]>;

/** `owner` is the subscription or the resource that the limit is counted for. */
export function bucket(limit: keyof typeof LIMITS, owner: string): Bucket {
  const [size, refillPerSecond] = LIMITS[limit];
  return { key: `${limit}/${owner.toLowerCase()}`, size, refillPerSecond };
}
