import type { Problem } from '../app/errors';
import type { Terminal } from './terminal/terminal';
import { paragraph, toned } from './terminal/text';

const BUG = 'This is a fault in Poolwatch; --verbose shows where.';

/** The user's own no, or Ctrl-C. */
const OWN_DOING = ['Declined', 'Interrupted'];

export function reportError(terminal: Terminal, { code, message }: Problem, json: boolean): void {
  const text = code === 'Unexpected' ? `${message}\n${BUG}` : message;
  terminal.err((width) => paragraph(text, width, OWN_DOING.includes(code) ? '' : toned('bad', 'Error: ')));
  if (json) terminal.json({ error: { code, message } });
}
