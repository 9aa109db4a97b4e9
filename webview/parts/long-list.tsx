import { range } from 'd3-array';
import type { ComponentChildren } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { useChoice } from '../host';
import { usingScreenReader } from '../ticker';
import { Button } from './controls';

const CHUNK_ROWS = 20;

interface ChunkProps {
  pinned: boolean;
  estimate: number;
  rows: () => ComponentChildren;
}

/** Far from the viewport it is an empty box of the height that it last had. */
function Chunk({ pinned, estimate, rows }: ChunkProps) {
  const box = useRef<HTMLDivElement>(null);
  const [seen, setSeen] = useState({ near: false, height: 0 });
  useEffect(() => {
    const observer = new IntersectionObserver(
      (entries) => {
        const latest = entries.at(-1);
        if (latest) setSeen({ near: latest.isIntersecting, height: latest.boundingClientRect.height });
      },
      // With the document as its root the margin also holds inside the editor's frames.
      { root: document, rootMargin: '300px' },
    );
    if (box.current) observer.observe(box.current);
    return () => observer.disconnect();
  }, []);
  const drawn = pinned || seen.near;
  return (
    <div ref={box} style={{ height: drawn ? '' : `${seen.height || estimate}px` }}>
      {drawn && rows()}
    </div>
  );
}

interface LongListProps<T> {
  label: string;
  items: readonly T[];
  rowHeight: number;
  /** The index of a row that must exist wherever the page is scrolled, since it holds the focus. */
  pinned?: number;
  row: (item: T, index: number) => ComponentChildren;
}

/** Draws only the rows near the viewport, except for a screen reader, which reads beyond it. */
export function LongList<T>({ label, items, rowHeight, pinned = 0, row }: LongListProps<T>) {
  const whole = usingScreenReader();
  return (
    <div role="list" aria-label={label}>
      {range(0, items.length, CHUNK_ROWS).map((start) => {
        const chunk = items.slice(start, start + CHUNK_ROWS);
        return (
          <Chunk
            key={start}
            pinned={whole || (pinned >= start && pinned < start + CHUNK_ROWS)}
            estimate={chunk.length * rowHeight}
            rows={() => chunk.map((item, index) => row(item, start + index))}
          />
        );
      })}
    </div>
  );
}

/** The first few of a list, and the button that shows the rest. */
export function useCapped<T>(what: string, items: readonly T[], most: number, key = what) {
  const [all, setAll] = useChoice(`all ${key}`, false);
  const toggle = items.length > most && (
    <div class={all ? 'show-all open' : 'show-all'}>
      <Button onClick={() => setAll(!all)}>{all ? 'Show Fewer' : `Show All ${items.length} ${what}`}</Button>
    </div>
  );
  return { shown: all ? items : items.slice(0, most), toggle };
}
