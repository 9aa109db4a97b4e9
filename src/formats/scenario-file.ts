import { isPair, isScalar, visit, type Document } from 'yaml';
import { invalid, messageOf } from '../core/errors';
import { flawsOf } from '../core/scenario/scenario-rules';
import { scenarioSchema, type Scenario } from '../core/scenario/schema';
import { decodeText, SCENARIO_LIMITS } from './decoding';
import { parseForPeople, schemaProblems } from './schema-problems';
import { MOST_PROBLEMS, parseYaml, type FileProblem, type YamlFile } from './yaml';

export type { FileProblem };

const TEXT_KEYS: unknown[] = ['version', 'to', 'name', 'like', 'labels', 'tags', 'zones'];
const NUMBER_KEYS: unknown[] = [
  'pools',
  'concurrency',
  'repeat',
  'count',
  'step',
  'diskGiB',
  'maxPods',
  'min',
  'max',
];

/** YAML reads the version 1.30 as the number 1.3, and "2" as text. Each is taken as it was meant. */
function readAsMeant(document: Document): void {
  visit(document, {
    Scalar(role, node, ancestors) {
      const keys = ancestors.filter(isPair).map(({ key }) => (isScalar(key) ? key.value : null));
      if (role === 'key' || keys.includes('set')) return;
      const inMap = ['labels', 'tags'].includes(String(keys.at(-2)));
      if (typeof node.value === 'number' && (inMap || TEXT_KEYS.includes(keys.at(-1))))
        node.value = node.source;
      else if (!inMap && NUMBER_KEYS.includes(keys.at(-1)) && /^\d+$/.test(String(node.value)))
        node.value = Number(node.value);
    },
  });
}

function yamlOf(input: string | Uint8Array): YamlFile {
  // Text that was copied from a web page has no-break spaces, which YAML does not count as spaces.
  return parseYaml(decodeText(input, SCENARIO_LIMITS).replaceAll('\u00A0', ' '), SCENARIO_LIMITS);
}

function read(input: string | Uint8Array): Scenario | FileProblem[] {
  const file = yamlOf(input);
  if (file.problems.length > 0) return file.problems;
  readAsMeant(file.document);
  let value: unknown;
  try {
    // `parseYaml` has bounded the aliases.
    value = file.document.toJS({ maxAliasCount: -1 });
  } catch (error) {
    throw invalid(`${messageOf(error)}. Write the values out.`);
  }
  if (value == null) throw invalid('It is empty. A scenario needs "cluster" and "steps".');

  const parsed = parseForPeople(scenarioSchema, value);
  if (!parsed.success) {
    return schemaProblems(parsed.error.issues)
      .slice(0, MOST_PROBLEMS)
      .map(({ path, message, part }) => file.problemAt(path, message, part));
  }
  const flaws = flawsOf(parsed.data);
  return flaws.length > 0
    ? flaws.map(({ path, message }) => file.problemAt(path, message, 'key'))
    : parsed.data;
}

/** Either the scenario, or what is wrong with the file, in order. It never throws. */
export function parseScenario(input: string | Uint8Array): {
  scenario: Scenario | null;
  problems: FileProblem[];
} {
  try {
    const result = read(input);
    if (!Array.isArray(result)) return { scenario: result, problems: [] };
    const problems = result.sort((a, b) => a.line - b.line || a.column - b.column);
    return { scenario: null, problems: problems.slice(0, MOST_PROBLEMS) };
  } catch (error) {
    return {
      scenario: null,
      problems: [{ message: messageOf(error), line: 1, column: 1, endLine: 1, endColumn: 2 }],
    };
  }
}

export function scenarioFrom(input: string | Uint8Array, fileName: string): Scenario {
  const { scenario, problems } = parseScenario(input);
  if (scenario) return scenario;
  throw invalid(problems.map((problem) => problemText(fileName, problem)).join('\n'));
}

function problemText(fileName: string, { line, column, message }: FileProblem): string {
  return `${fileName}:${line}:${column}: ${message}`;
}

/** Puts the file's name and the line of the part at `path` before the message. */
export function messageAt(
  input: string | Uint8Array,
  fileName: string,
  { path, message }: { path: PropertyKey[]; message: string },
): string {
  return problemText(fileName, yamlOf(input).problemAt(path, message));
}
