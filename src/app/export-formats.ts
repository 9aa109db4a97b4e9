// What a host needs before any result is read, without the code that writes them.
import { invalid } from '../core/errors';
import { listOf } from '../core/text';
import { EXPORT_FORMATS, formatOfFile, type ExportFormat } from '../formats/export-formats';

export { EXPORT_FORMATS, type ExportFormat };

export function formatOfName(path: string, remedy = 'Use one of them.'): ExportFormat {
  const format = formatOfFile(path);
  if (format) return format;
  const endings = listOf(EXPORT_FORMATS.map(({ extension }) => `.${extension}`));
  throw invalid(
    `The name ${path} does not say which format is wanted. The endings are ${endings}. ${remedy}`,
  );
}
