import { runProgram } from './program';
import { exitWhenWritten } from './standard-streams';

// No top-level await, so that the entry script can require this module, which is quicker than importing it.
void runProgram(process.argv.slice(2)).then(exitWhenWritten);
