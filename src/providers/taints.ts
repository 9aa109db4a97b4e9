import { invalid } from '../core/errors';

export interface Taint {
  key: string;
  /** Empty when it has none. */
  value: string;
  effect: 'NoSchedule' | 'PreferNoSchedule' | 'NoExecute';
}

const NAME = '[A-Za-z0-9](?:[\\w.-]{0,61}[A-Za-z0-9])?';
const KEY = `(?:[a-z0-9](?:[a-z0-9.-]{0,251}[a-z0-9])?/)?${NAME}`;
const TAINT = new RegExp(`^(${KEY})(?:=(${NAME})?)?:(NoSchedule|PreferNoSchedule|NoExecute)$`);
const LABEL = new RegExp(`^${KEY}=(?:${NAME})?$`);

export function parseTaint(text: string): Taint {
  const [, key, value = '', effect] = TAINT.exec(text) ?? [];
  if (key !== undefined) return { key, value, effect: effect as Taint['effect'] };
  throw invalid(
    `"${text}" is not a taint. Write key=value:Effect, where the effect is NoSchedule, PreferNoSchedule or NoExecute.`,
  );
}

export function formatTaint({
  key,
  value,
  effect,
}: {
  key: string;
  value?: string | null;
  effect: string;
}): string {
  return `${key}${value ? `=${value}` : ''}:${effect}`;
}

/** Throws for a node label that Kubernetes would not take. */
export function checkLabels(labels: Record<string, string> = {}): void {
  const wrong = Object.entries(labels)
    .map(([key, value]) => `${key}=${value}`)
    .find((label) => !LABEL.test(label));
  if (wrong === undefined) return;
  throw invalid(
    `"${wrong}" is not a Kubernetes label. Use up to 63 letters, digits, "-", "_" and ".", with a letter or digit at each end.`,
  );
}
