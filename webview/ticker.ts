import { createContext } from 'preact';
import { useContext, useLayoutEffect } from 'preact/hooks';

/** When the host's values arrived, by `performance.now()`. */
export const ReceivedAt = createContext(0);

const CALM_TICK_MS = 250;
const reducedMotion = matchMedia('(prefers-reduced-motion: reduce)');
const listeners = new Set<() => void>();
let scheduled = false;

export function usingScreenReader(): boolean {
  return document.body.classList.contains('vscode-using-screen-reader');
}

/** Whether things should move once a second instead of smoothly. */
export function calm(): boolean {
  return (
    reducedMotion.matches || document.body.classList.contains('vscode-reduce-motion') || usingScreenReader()
  );
}

function schedule(): void {
  if (scheduled || listeners.size === 0) return;
  scheduled = true;
  if (calm()) setTimeout(tick, CALM_TICK_MS);
  else requestAnimationFrame(tick);
}

function tick(): void {
  scheduled = false;
  for (const listener of listeners) listener();
  schedule();
}

/**
 * Calls `draw` after each render, and while `running`, on every frame, with the seconds since the host's values
 * arrived. It writes to the page directly, so time passes without a render. Nothing is measured by it.
 */
export function useTicking(running: boolean, draw: (drift: number) => void): void {
  const receivedAt = useContext(ReceivedAt);
  useLayoutEffect(() => {
    if (!running) return draw(0);
    const listener = () => draw((performance.now() - receivedAt) / 1000);
    listener();
    listeners.add(listener);
    schedule();
    return () => void listeners.delete(listener);
  });
}
