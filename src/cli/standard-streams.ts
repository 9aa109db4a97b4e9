import { writeFileSync } from 'node:fs';
import { Socket } from 'node:net';
import { Writable } from 'node:stream';
import { EXIT } from './exit';

/** Node's own stream takes a write that a full disk has cut short for a whole one. */
function wholeWriter(descriptor: number): Writable {
  return new Writable({
    write(chunk: Buffer, _encoding, done) {
      try {
        writeFileSync(descriptor, chunk);
        done();
      } catch (error) {
        done(error as Error);
      }
    },
  });
}

const { stderr } = process;
// Pipes and terminals are sockets.
const file = process.stdout instanceof Socket ? undefined : wholeWriter(1);
const stdout = file ?? process.stdout;

export const standardStreams = {
  get stdin() {
    return process.stdin;
  },
  stdout,
  stderr,
};

// A reader that has gone, as `head` does, must not end an operation that is being timed.
for (const stream of [stdout, process.stdout, stderr]) stream.on('error', () => undefined);

/** Exiting by hand ends idle connections at once, but would drop what a slow pipe has not taken yet. */
export async function exitWhenWritten(exitCode: number): Promise<void> {
  const drained = (stream: Writable) => new Promise((resolve) => stream.write('', resolve));
  await drained(stdout);
  if (file?.errored) {
    stderr.write(
      `Error: The output is cut short (${file.errored.message}). Free some space, or send it elsewhere.\n`,
    );
  }
  await drained(stderr);
  process.exit(file?.errored ? EXIT.failed : exitCode);
}
