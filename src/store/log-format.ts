import { setImmediate as nextTurn } from 'node:timers/promises';
import { z, type ZodType } from 'zod';

/** Raised when a release writes what an earlier one could misread; the earlier one then leaves the file alone. */
export const FORMAT_VERSION = 1;

/** A long log is parsed in turns of about this many characters, so that it stalls no clock and no editor. */
const CHARACTERS_PER_TURN = 200_000;

export interface LogSchemas<Header, Event> {
  header: ZodType<Header>;
  event: ZodType<Event>;
}

export class UnreadableLog extends Error {
  constructor(
    readonly reason: 'newer' | 'damaged',
    message: string,
  ) {
    super(message);
  }
}

const firstLine = z.object({ format: z.int().positive(), header: z.unknown().optional() });

export function headerLine(header: unknown): string {
  return `${JSON.stringify({ format: FORMAT_VERSION, header })}\n`;
}

function parseJson(line: string): unknown {
  try {
    return JSON.parse(line.trim());
  } catch {
    return undefined;
  }
}

export function parseHeader<Header>(line: string, schema: ZodType<Header>): Header {
  const first = firstLine.safeParse(parseJson(line)).data;
  if (first && first.format > FORMAT_VERSION)
    throw new UnreadableLog('newer', `it is in format ${first.format}`);
  const header = schema.safeParse(first?.header);
  if (!header.success) throw new UnreadableLog('damaged', 'line 1 cannot be read');
  return header.data;
}

/** `torn` says that the last line was cut short by a crash, or is still being written; it is left out. */
export async function parseLog<Header, Event>(text: string, schemas: LogSchemas<Header, Event>) {
  const [first = '', ...lines] = text.split('\n');
  const header = parseHeader(first, schemas.header);
  const events: Event[] = [];
  let torn = false;
  let parsed = 0;
  for (const [index, line] of lines.entries()) {
    if ((parsed += line.length) > CHARACTERS_PER_TURN) {
      parsed = line.length;
      await nextTurn();
    }
    if (line.trim() === '') continue;
    const event = schemas.event.safeParse(parseJson(line));
    if (event.success) events.push(event.data);
    else if (index === lines.length - 1) torn = true;
    else throw new UnreadableLog('damaged', `line ${index + 2} cannot be read`);
  }
  return { header, events, torn };
}
