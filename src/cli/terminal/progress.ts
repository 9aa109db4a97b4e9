import type { Terminal } from './terminal';
import type { Drawing } from './text';

export interface Progress {
  /** Redrawn in place on a terminal. */
  drawing: Drawing;
  /** What a pipe gets instead: by topic, a line that is printed whenever it differs from that topic's last. */
  facts: Record<string, string | null>;
  /** A fact that changes too often for a log, which gets it only now and then. */
  aside?: string | null;
  /** Goes before each such line, as a time stamp does. */
  stamp?: string;
}

const FRAME_MS = 100;
const LINE_MS = 250;
const ASIDE_MS = 30_000;

/** Shows progress on stderr until `work` settles. */
export async function showProgress<T>(
  terminal: Terminal,
  work: Promise<T>,
  read: () => Progress | Promise<Progress>,
): Promise<T> {
  const plain = !terminal.animated;
  const said = new Map<string, string | null>();
  let told = { aside: '', at: -Infinity };
  const show = ({ drawing, facts, aside, stamp = '' }: Progress) => {
    if (!plain) return terminal.draw(drawing);
    for (const [topic, fact] of Object.entries(facts)) {
      if (fact !== null && fact !== said.get(topic)) terminal.note(stamp + fact);
      said.set(topic, fact);
    }
    if (!aside || aside === told.aside || performance.now() - told.at < ASIDE_MS) return;
    told = { aside, at: performance.now() };
    terminal.note(stamp + aside);
  };
  let over = false;
  let timer: NodeJS.Timeout | undefined;
  const refresh = async () => {
    // A frame that cannot be read is skipped: the work matters more than its picture.
    const progress = await Promise.resolve()
      .then(read)
      .catch(() => null);
    if (over) return;
    if (progress) show(progress);
    timer = setTimeout(() => void refresh(), plain ? LINE_MS : FRAME_MS);
  };
  void refresh();
  try {
    return await work;
  } finally {
    over = true;
    clearTimeout(timer);
    terminal.draw(null);
  }
}
