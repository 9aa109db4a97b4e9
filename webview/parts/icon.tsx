export type Tone = 'good' | 'bad' | 'doubt' | 'busy' | 'plain';

/** How a state is shown: never by its colour alone. */
export interface Look {
  icon: string;
  tone: Tone;
  word: string;
}

export function Icon({ name, tone = 'plain' }: { name: string; tone?: Tone }) {
  return <span class={`codicon codicon-${name} tone-${tone}`} aria-hidden="true" />;
}

export function Status({ look }: { look: Look }) {
  return (
    <span class="status">
      <Icon name={look.icon} tone={look.tone} />
      <span>{look.word}</span>
    </span>
  );
}

export const OUTCOMES = {
  running: { icon: 'loading', tone: 'busy', word: 'Running' },
  stopping: { icon: 'loading', tone: 'doubt', word: 'Stopping' },
  succeeded: { icon: 'pass', tone: 'good', word: 'Succeeded' },
  failed: { icon: 'error', tone: 'bad', word: 'Failed' },
  cancelled: { icon: 'circle-slash', tone: 'plain', word: 'Cancelled' },
  interrupted: { icon: 'debug-disconnect', tone: 'doubt', word: 'Interrupted' },
} satisfies Record<string, Look>;
