import { useState } from 'preact/hooks';
import type { FromPage, PageState, PanelContent, ToPage } from '../src/editor/panels/contract';

declare function acquireVsCodeApi(): {
  postMessage(message: FromPage): void;
  getState(): PageState | undefined;
  setState(state: PageState): void;
};

const LONGEST_FRAME_MS = 50;

const editor = acquireVsCodeApi();
let state = editor.getState() ?? {};

function save(change: PageState): void {
  state = { ...state, ...change };
  editor.setState(state);
}

function choose(key: string, value: unknown): void {
  save({ choices: { ...state.choices, [key]: value } });
}

export function send(message: FromPage): void {
  editor.postMessage(message);
}

/** Work that begins as a frame ends has all the time until the next. A page that draws no frames does not wait long. */
function afterNextFrame(): Promise<unknown> {
  return new Promise((resolve) => {
    requestAnimationFrame(() => setTimeout(resolve));
    setTimeout(resolve, LONGEST_FRAME_MS);
  });
}

async function inFrames(pieces: (() => unknown)[]): Promise<void> {
  for (const piece of pieces) await afterNextFrame().then(piece);
}

/** Each piece of work that `prepare` returns gets a frame of its own before `show` has one. */
export function connect(
  prepare: (content: PanelContent) => (() => unknown)[],
  show: (content: PanelContent, receivedAt: number) => void,
): void {
  window.addEventListener('message', ({ data }: MessageEvent<ToPage | undefined>) => {
    if (data?.type !== 'show') return;
    if (!state.target) save({ target: data.target });
    const receivedAt = performance.now();
    void inFrames([...prepare(data.content), () => show(data.content, receivedAt)]).finally(() =>
      send({ type: 'drawn' }),
    );
  });
  send({ type: 'ready' });
}

/** State that outlives the page, which the editor discards whenever its tab is hidden. */
export function useChoice<T>(key: string, initial: T): [T, (value: T) => void] {
  const [value, setValue] = useState((state.choices?.[key] ?? initial) as T);
  return [
    value,
    (next) => {
      choose(key, next);
      setValue(next);
    },
  ];
}

/** Call it once there is something to scroll. */
export function keepScrollPosition(): void {
  window.scrollTo(0, Number(state.choices?.scroll ?? 0));
  window.addEventListener('scrollend', () => choose('scroll', window.scrollY));
}
