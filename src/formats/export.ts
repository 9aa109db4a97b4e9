import type { ExportFormat } from './export-formats';
import { resultsJson, type Results } from './results';

type Exporter = (results: Results) => string;

/** Each loads with its library on first use. */
const EXPORTERS: Record<ExportFormat, () => Promise<Exporter>> = {
  json: () => Promise.resolve((results) => `${JSON.stringify(resultsJson(results), null, 2)}\n`),
  csv: async () => (await import('./exports/csv')).toCsv,
  markdown: async () => (await import('./exports/markdown')).toMarkdown,
  html: async () => (await import('./report/report')).toHtml,
  junit: async () => (await import('./exports/junit')).toJunit,
  openmetrics: async () => (await import('./exports/openmetrics')).toOpenMetrics,
  telescope: async () => (await import('./exports/telescope')).toTelescope,
  pkb: async () => (await import('./exports/pkb')).toPkb,
};

export async function exportAs(format: ExportFormat, results: Results): Promise<string> {
  return (await EXPORTERS[format]())(results);
}
