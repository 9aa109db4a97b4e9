import { filledColumns, type Table } from '../../present/tables';
import { dim, pad, paragraph, spansOf, widthOf, type Line, type Span } from './text';

export interface Column<Row> {
  title: string;
  /** Null is shown as a dash. */
  cell: (row: Row) => Line | number | null;
  align?: 'right';
  /** It is left out of a terminal that is too narrow for it, the rightmost first. */
  optional?: true;
}

const GAP = '  ';

function lineOf(value: Line | number | null): Line {
  return value === null ? dim('-') : typeof value === 'number' ? String(value) : value;
}

/**
 * A column in which no row has anything is left out. No cell is ever cut: where the columns that matter do not fit,
 * each row becomes a list of fields.
 */
export function table<Row>(columns: Column<Row>[], rows: readonly Row[], width: number): Line[] {
  const filled = columns.filter(
    ({ cell }) => rows.length === 0 || rows.some((row) => (cell(row) ?? '') !== ''),
  );
  const measured = filled.map((column) => {
    const cells = [dim(column.title.toUpperCase()), ...rows.map((row) => lineOf(column.cell(row)))];
    return { ...column, cells, width: cells.reduce((most, cell) => Math.max(most, widthOf(cell)), 0) };
  });
  const shown = [...measured];
  while (shown.reduce((sum, column) => sum + column.width + GAP.length, -GAP.length) > width) {
    const spare = shown.findLastIndex((column) => column.optional);
    if (spare < 0)
      return rows.flatMap((row, index) => [...(index ? [''] : []), ...stacked(shown, row, width)]);
    shown.splice(spare, 1);
  }
  return Array.from({ length: rows.length + 1 }, (_, index) =>
    shown.flatMap((column, position): Span[] => [
      position ? GAP : '',
      ...pad(column.cells[index] ?? '', column.width, column.align),
    ]),
  );
}

function stacked<Row>(columns: Column<Row>[], row: Row, width: number): Line[] {
  return fields(
    columns.map(({ title, cell }) => [title, lineOf(cell(row))]),
    width,
  );
}

/** Labels with their values beside them. A null value leaves its line out. */
export function fields(entries: [string, Line | null][], width: number): Line[] {
  const given = entries.flatMap(([label, value]) => (value === null ? [] : [{ label, value }]));
  const column = Math.max(...given.map(({ label }) => label.length)) + GAP.length;
  return given.flatMap(({ label, value }) => paragraph(value, width, pad(dim(label), column)));
}

export function indented(lines: Line[], by = GAP): Line[] {
  return lines.map((line) => [by, ...spansOf(line)]);
}

/** A shared table, after a blank line. */
export function drawTable(content: Table, width: number): Line[] {
  const columns = filledColumns(content).map(({ title, figures, index }) => ({
    title,
    cell: (row: Table['rows'][number]) => row[index] ?? null,
    ...(figures ? { align: 'right' as const } : {}),
    ...(content.optional?.includes(title) ? { optional: true as const } : {}),
  }));
  return columns.length > 0 ? ['', ...table(columns, content.rows, width)] : [];
}
