import type { Finding } from '../core/pools/finding';

/** `where` is as in " for web". */
export function describeFinding({ severity, message, fix }: Finding, where = ''): string {
  return `${severity === 'blocker' ? 'Blocker' : 'Warning'}${where}: ${message} ${fix}`;
}

interface Checked {
  findings: Finding[];
  warnings: string[];
}

export function otherWarnings({ findings, warnings }: Checked): string[] {
  return warnings.filter((line) => !findings.some(({ message }) => message === line));
}

/** A plan's findings, and then those of its warnings that say something else. */
export function withFindings(plan: Checked): string[] {
  return [...new Set(plan.findings.map((finding) => describeFinding(finding))), ...otherWarnings(plan)];
}
