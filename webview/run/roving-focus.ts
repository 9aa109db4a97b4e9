import { useLayoutEffect, useRef, useState } from 'preact/hooks';

const PAGE = 10;

/** Each key's move, in lanes and then along the lane. */
const MOVES: Record<string, [number, number]> = {
  ArrowUp: [-1, 0],
  ArrowDown: [1, 0],
  PageUp: [-PAGE, 0],
  PageDown: [PAGE, 0],
  ArrowLeft: [0, -1],
  ArrowRight: [0, 1],
  Home: [-Infinity, 0],
  End: [Infinity, 0],
};

function nearest<T>(items: readonly T[], index: number): T | undefined {
  return items[Math.max(0, Math.min(items.length - 1, index))];
}

/** Makes hundreds of buttons one tab stop, with the arrow keys among them. Each carries its id as `data-id`. */
export function useRovingFocus(lanes: string[][]) {
  const box = useRef<HTMLDivElement>(null);
  const [chosen, choose] = useState<{ id: string; byKey: boolean } | null>(null);
  const id = chosen?.id ?? lanes[0]?.[0];
  const lane = lanes.findIndex((ids) => id !== undefined && ids.includes(id));

  useLayoutEffect(() => {
    if (chosen?.byKey)
      box.current?.querySelector<HTMLElement>(`[data-id="${CSS.escape(chosen.id)}"]`)?.focus();
  }, [chosen]);

  function onKeyDown(event: KeyboardEvent): void {
    const move = MOVES[event.key];
    if (!move || id === undefined || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    const along = (lanes[lane]?.indexOf(id) ?? 0) + move[1];
    choose({ id: nearest(nearest(lanes, lane + move[0]) ?? [], along) ?? id, byKey: true });
  }

  function onFocusIn({ target }: FocusEvent): void {
    const focused = target instanceof HTMLElement ? target.dataset.id : undefined;
    if (focused !== undefined && focused !== id) choose({ id: focused, byKey: false });
  }

  return { id, lane, handlers: { ref: box, onKeyDown, onFocusIn } };
}
