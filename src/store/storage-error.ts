import { messageOf, PoolwatchError } from '../core/errors';

export function codeOf(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}

export function storageError(error: unknown, path: string): PoolwatchError {
  if (error instanceof PoolwatchError) return error;
  const full = codeOf(error) === 'ENOSPC' || codeOf(error) === 'EDQUOT';
  const message = full
    ? `The disk that holds ${path} is full. Free some space, or point POOLWATCH_HOME at another disk.`
    : `Cannot use ${path} (${codeOf(error) ?? messageOf(error)}). Check its permissions, or point POOLWATCH_HOME at a writable folder.`;
  return new PoolwatchError('storage', message, { cause: error });
}

/** The fallback if the path does not exist; any other failure is thrown. */
export function unlessMissing<T>(fallback: T): (error: unknown) => T {
  return (error) => {
    if (codeOf(error) === 'ENOENT') return fallback;
    throw error;
  };
}
