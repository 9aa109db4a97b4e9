export const EXPORT_FORMATS = [
  { id: 'json', label: 'JSON', extension: 'json' },
  { id: 'csv', label: 'CSV', extension: 'csv' },
  { id: 'markdown', label: 'Support ticket (Markdown)', extension: 'md' },
  { id: 'html', label: 'Report with charts (HTML)', extension: 'html' },
  { id: 'junit', label: 'JUnit', extension: 'xml' },
  { id: 'openmetrics', label: 'OpenMetrics', extension: 'prom' },
  { id: 'telescope', label: 'Azure Telescope', extension: 'telescope.json' },
  { id: 'pkb', label: 'PerfKitBenchmarker', extension: 'pkb.json' },
] as const;

export type ExportFormat = (typeof EXPORT_FORMATS)[number]['id'];

/** The format that a file's name asks for. */
export function formatOfFile(name: string): ExportFormat | undefined {
  return EXPORT_FORMATS.findLast(({ extension }) => name.toLowerCase().endsWith(`.${extension}`))?.id;
}
