// Makes media/screenshots from the packaged extension in a real editor.
import { runTypeScript } from './run-typescript.mjs';

process.exit(await runTypeScript('test/editor/screenshots.ts'));
