import picocolors from 'picocolors';
import stringWidth from 'string-width';

export type Tone = 'plain' | 'bold' | 'dim' | 'good' | 'bad' | 'warn' | 'controlPlane' | 'nodes' | 'badge';

/** Text is kept apart from its colour until it is painted, so that no outside text can carry an escape. */
export type Span = string | { text: string; tone: Tone };
export type Line = Span | Span[];

/** Draws for a width in columns, which is Infinity in a pipe. */
export type Drawing = (width: number) => Line[];

export const toned = (tone: Tone, text: string): Span => ({ text, tone });
export const bold = (text: string) => toned('bold', text);
export const dim = (text: string) => toned('dim', text);

export const spansOf = (line: Line): Span[] => (Array.isArray(line) ? line : [line]);
export const textOf = (span: Span): string => (typeof span === 'string' ? span : span.text);
const toneOf = (span: Span): Tone => (typeof span === 'string' ? 'plain' : span.tone);

/** Drops control characters and those that reorder text. */
export function clean(text: string): string {
  return text.replace(/[\t\n\r\u2028\u2029]+/g, ' ').replace(/[\p{Cc}\p{Bidi_Control}]/gu, '');
}

export function widthOf(line: Line): number {
  return stringWidth(clean(spansOf(line).map(textOf).join('')));
}

export function painter(colour: boolean): (line: Line) => string {
  const colours = picocolors.createColors(colour);
  const brushes: Record<Tone, (text: string) => string> = {
    plain: String,
    bold: colours.bold,
    dim: colours.dim,
    good: colours.green,
    bad: colours.red,
    warn: colours.yellow,
    controlPlane: colours.blue,
    nodes: colours.magenta,
    badge: (text) => colours.bold(colours.yellow(text)),
  };
  const paint = (span: Span) => textOf(span) && brushes[toneOf(span)](clean(textOf(span)));
  return (line) => spansOf(line).map(paint).join('').trimEnd();
}

export function pad(line: Line, width: number, align: 'left' | 'right' = 'left'): Span[] {
  const gap = ' '.repeat(Math.max(0, width - widthOf(line)));
  return align === 'left' ? [...spansOf(line), gap] : [gap, ...spansOf(line)];
}

/** Breaks between words, and at the text's own line ends. Later lines hang beneath the first, past its `lead`. */
export function paragraph(line: Line, width: number, lead: Line = ''): Line[] {
  const indent = widthOf(lead);
  let current = [...spansOf(lead)];
  let used = indent;
  const lines = [current];
  for (const span of spansOf(line)) {
    for (const word of textOf(span).match(/\n|[^\S\n]*\S+|[^\S\n]+/g) ?? []) {
      const overflows = used > indent && word.trim() !== '' && used + widthOf(word) > width;
      const breaks = word === '\n' || overflows;
      if (breaks) {
        lines.push((current = [' '.repeat(indent)]));
        used = indent;
      }
      const text = breaks ? word.trimStart() : word;
      const last = current.at(-1);
      if (typeof last === 'object' && last.tone === toneOf(span)) {
        current[current.length - 1] = toned(last.tone, last.text + text);
      } else current.push(toned(toneOf(span), text));
      used += widthOf(text);
    }
  }
  return lines;
}
