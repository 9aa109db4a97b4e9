import { basename } from 'node:path';
import type { WrittenScenario } from '../core/scenario/fault';
import { SCENARIO_LIMITS } from '../formats/decoding';
import { messageAt, parseScenario, scenarioFrom } from '../formats/scenario-file';
import { readLimited } from './files';

/** `text` is what an editor shows, saved or not. A scenario with no name of its own takes its file's. */
export async function readScenario(path: string, text?: string): Promise<WrittenScenario> {
  const content = text ?? (await readLimited(path, SCENARIO_LIMITS));
  const scenario = scenarioFrom(content, path);
  return {
    ...scenario,
    name: scenario.name ?? basename(path).replace(/(\.poolwatch)?\.ya?ml$/i, ''),
    locate: (fault) => messageAt(content, path, fault),
  };
}

/** Each with its place in the text. */
export function problemsOfScenario(text: string) {
  return parseScenario(text).problems;
}
