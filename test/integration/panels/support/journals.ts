import { Operations } from '../../../../src/core/operation/operations';
import { at } from '../../../support/events';
import { MemoryLogStore } from '../../../support/memory-store';

export const secondsOf = (event) => event.at.mono - at(0).mono;

/** As much of an engine as reading a journal takes. `now` gives the seconds since the stories' zero. */
export function readerOf(journal, now) {
  const services = { journal, clock: { now: () => at(now()) }, sandbox: null, log: console.error };
  const cancelling = { provider: async () => ({ cancel: () => {} }), readOnly: () => null };
  return { services, operations: new Operations({ ...services, ...cancelling }) };
}

/** Writes a story's events to a journal, as far as each call of `until` says. */
export async function teller(journal, { header, events }) {
  const writer = await journal.create(header);
  const untold = [...events];
  return {
    async until(seconds) {
      if (untold.length === 0) return;
      while (untold.length > 0 && secondsOf(untold[0]) <= seconds) writer.append(untold.shift());
      await (untold.length === 0 ? writer.close('finished') : writer.flush());
    },
  };
}

/** An engine that reads the stories as they stood at one moment, from which its clock runs on. */
export async function engineAt(stories, seconds = 1e6) {
  const journal = new MemoryLogStore();
  for (const one of stories.filter(({ header }) => secondsOf(header) <= seconds)) {
    await (await teller(journal, one)).until(seconds);
  }
  const began = performance.now();
  return readerOf(journal, () => seconds + (performance.now() - began) / 1000);
}

export const timingOf = ({ header }) => ({ view: 'timing', id: header.id });
