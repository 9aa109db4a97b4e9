import type { Activity } from '../../app/live/activity';
import { briefOf } from '../../present/brief';
import { behindNotice } from '../../present/remaining';
import { titleOf } from '../../present/title';
import { notify } from '../notify';
import { setting } from '../settings';

/** A stalled operation may write nothing, so time alone has to bring its notice. */
const RECHECK_MS = 1000;

/** Says once of each operation that this window watches that it has fallen behind its forecast. */
export function announceDelays(activity: Activity): { dispose(): void } {
  const told = new Set<string>();
  let timer: NodeJS.Timeout | undefined;
  function check(): void {
    clearTimeout(timer);
    const watched = [...activity.running.values(), ...activity.upgrading.values()].filter(
      ({ mine, outlook, record }) => mine && outlook && !told.has(record.id),
    );
    for (const view of watched) {
      const { record, at } = view;
      const notice = behindNotice(view, (performance.now() - at) / 1000);
      if (notice === null) continue;
      told.add(record.id);
      if (setting('notifications') === 'off') continue;
      notify('Warning', briefOf(`${titleOf(record)}${record.sandbox ? ' (sandbox)' : ''}: ${notice}`), {
        Show: ['showOperation', { id: record.id }],
      });
    }
    if (watched.length > 0) timer = setTimeout(check, RECHECK_MS);
  }
  const stopListening = activity.onDidChange(check);
  return {
    dispose() {
      clearTimeout(timer);
      stopListening();
    },
  };
}
