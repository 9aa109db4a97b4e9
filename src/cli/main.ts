import { runProgram } from './program';

const outputs = [process.stdout, process.stderr];

// A reader that has gone, as `head` does, must not end an operation that is being timed.
for (const stream of outputs) stream.on('error', () => undefined);

// No top-level await, so that the entry script can require this module, which is quicker than importing it.
void runProgram(process.argv.slice(2)).then(async (exitCode) => {
  // Exiting by hand ends idle connections at once, but would drop what a slow pipe has not taken yet.
  await Promise.all(outputs.map((stream) => new Promise((resolve) => stream.write('', resolve))));
  process.exit(exitCode);
});
