import type { OperationRecord } from '../core/measure/record';

/** The statuses whose own words would mislead. */
const PLAINER: Record<string, string> = {
  reconciling: 'updating',
  provisioning: 'creating',
  canceled: 'cancelled',
};

/** A cloud's status in plain words: "create failed" for CREATE_FAILED, "in progress" for InProgress. */
export function statusWords(status: string): string {
  const words = status
    .replace(/([a-z])([A-Z])/g, '$1 $2')
    .replaceAll('_', ' ')
    .toLowerCase();
  return Object.hasOwn(PLAINER, words) ? (PLAINER[words] ?? words) : words;
}

/** What the cloud or the drain last reported; null if that is only that it is at work, which the verdict says. */
export function progressText({ progress, phase, cloud }: OperationRecord): string | null {
  if (progress === null || phase !== 'timing') return progress;
  const [, status, separator = '', rest = ''] = /^([a-z_]+)(?:$|([:,] )(.+))/is.exec(progress) ?? [];
  if (status === undefined) return `${cloud}: ${progress}`;
  const words = statusWords(status);
  const obvious = (words === 'in progress' || words === 'running') && separator !== ', ';
  const said = obvious ? rest : words + separator + rest;
  return said ? `${cloud}: ${said}` : null;
}
