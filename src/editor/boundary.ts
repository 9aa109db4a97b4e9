import * as vscode from 'vscode';
import { messageOf, PoolwatchError } from '../app/errors';
import { notify } from './notify';
import { offersFor } from './remedy';

/** The one error boundary. Backing out is silent, an expected failure is its sentence, and a defect points to the log. */
export async function guarded<T>(
  log: vscode.LogOutputChannel,
  work: () => Promise<T>,
): Promise<T | undefined> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof vscode.CancellationError) return undefined;
    if (error instanceof PoolwatchError) {
      log.warn(`${error.code}: ${error.message}`);
      notify('Error', error.message, offersFor(error));
    } else {
      log.error(error instanceof Error ? (error.stack ?? error.message) : String(error));
      notify('Error', `Poolwatch failed unexpectedly: ${messageOf(error)}`, { 'Show Log': ['showLog'] });
    }
    return undefined;
  }
}
