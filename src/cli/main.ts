import { runProgram } from './program';

// A reader that has gone, as `head` does, must not end an operation that is being timed.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => undefined);

const exitCode = await runProgram(process.argv.slice(2));

// Exiting by hand ends idle connections at once, but would drop what a slow pipe has not taken yet.
await Promise.all(
  [process.stdout, process.stderr].map((stream) => new Promise((resolve) => stream.write('', resolve))),
);
process.exit(exitCode);
