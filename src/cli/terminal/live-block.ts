import stringWidth from 'string-width';

const ERASE_LINE = '\u001b[2K';
const ERASE_BELOW = '\u001b[J';

/** Lines at the bottom of a terminal that are redrawn in place, in one write so that they do not flicker. */
export class LiveBlock {
  private widths: number[] = [];

  constructor(private readonly stream: { write(text: string): unknown; columns?: number; rows?: number }) {}

  /** What is too tall loses its last lines, since the cursor cannot go back above the screen. */
  draw(lines: string[]): void {
    const { columns = 80, rows = 24 } = this.stream;
    const rowsOf = (width: number) => Math.max(1, Math.ceil(width / columns));
    // Counted at the present width, since a terminal that is resized wraps what was drawn anew.
    const drawn = this.widths.reduce((sum, width) => sum + rowsOf(width), 0);
    let text = drawn > 0 ? `\r\u001b[${drawn}A` : '\r';
    let room = rows - 1;
    this.widths = [];
    for (const line of lines) {
      const width = stringWidth(line);
      room -= rowsOf(width);
      if (room < 0) break;
      this.widths.push(width);
      text += `${width > columns ? ERASE_BELOW : ERASE_LINE}${line}\n`;
    }
    this.stream.write(text + ERASE_BELOW);
  }
}
