import { hasKind, messageOf } from '../../app/errors';
import type { ClusterHistory } from '../../app/startup/history-first';
import { remedyFor } from '../remedy';
import type { ClusterStartup, Remedy, StartupContent, StartupTarget } from './startup-contract';

type Problem = NonNullable<StartupContent['problem']>;

const NO_SANDBOX: Problem = {
  message: 'This cluster is in the sandbox, which is not running.',
  remedies: ['startSandbox'],
};

/** The command line's remedy, for which the editor has a command. */
const CONTEXT_FLAG = 'Name one with --context.';

export function inEditorWords(message: string): string {
  return message.replace(CONTEXT_FLAG, 'Link one from your kubeconfig.');
}

/** Why nothing could be read, with the commands that may mend it. */
export function problemWith(target: StartupTarget, error: unknown): Problem {
  const message = messageOf(error);
  const offer = (remedy: Remedy, said = message): Problem => ({
    message: said,
    remedies: [remedy, 'openDump'],
  });
  if ('files' in target) return { message, remedies: ['openDump'] };
  if (remedyFor(error) === 'signIn') return offer('signIn');
  if (message.includes(CONTEXT_FLAG)) return offer('linkContext', inEditorWords(message));
  if (!hasKind(error, 'forbidden')) return offer('doctor');
  return offer('doctor', `${message} Someone who may list the nodes can also save a kubectl dump for you.`);
}

/** What is wrong after a reading, if anything. `reached` says whether the cluster itself was asked. */
export function problemOf(
  target: ClusterStartup,
  { facts, failure, problems }: ClusterHistory,
  reached: boolean,
): Problem | null {
  const withJournals = ({ message, remedies }: Problem) => ({
    message: [message, ...(facts ? [] : problems)].join(' '),
    remedies,
  });
  if (failure) return withJournals(problemWith(target, failure.error));
  if (reached) return null;
  if (target.folder === undefined) return withJournals(NO_SANDBOX);
  if (facts) return null;
  const message = `No start of this cluster was found in ${target.folder}. Check poolwatch.recorderFolders.`;
  return { message: problems.join(' ') || message, remedies: [] };
}
