import {
  CST,
  isMap,
  isNode,
  isScalar,
  isSeq,
  Lexer,
  LineCounter,
  parseDocument,
  Parser,
  type Document,
} from 'yaml';
import { tooDeep, type Limits } from './decoding';

/** Something wrong in a file. Lines and columns count from 1. */
export interface FileProblem {
  message: string;
  line: number;
  column: number;
  endLine: number;
  endColumn: number;
}

export interface YamlFile {
  document: Document;
  problems: FileProblem[];
  /** Marks the value that the keys lead to, or its key, or the nearest thing above it that is there. */
  problemAt(path: readonly PropertyKey[], message: string, part?: 'key' | 'value'): FileProblem;
}

/** Where the nesting passes the limit. It stops there, and unlike building a document it does not recurse. */
function offsetTooDeep(text: string, { depth }: Limits): number | null {
  const parser = new Parser();
  for (const lexeme of new Lexer().lex(text)) {
    Array.from(parser.next(lexeme));
    if (parser.stack.filter(CST.isCollection).length > depth) return parser.offset - 1;
  }
  return null;
}

const PLAINER: Record<string, string> = {
  TAB_AS_INDENT: 'YAML is indented with spaces, not tabs. Replace the tab.',
  DUPLICATE_KEY: 'This key is given twice. Keep one.',
  MULTIPLE_DOCS: 'A file holds one scenario. Move what follows "---" to a file of its own.',
};

export function parseYaml(text: string, limits: Limits): YamlFile {
  const lineCounter = new LineCounter();
  lineCounter.addNewLine(0);
  for (const { index } of text.matchAll(/\n/g)) lineCounter.addNewLine(index + 1);
  const problem = (message: string, start: number, end: number): FileProblem => {
    const lineEnd = text.indexOf('\n', start);
    const from = lineCounter.linePos(start);
    const to = lineCounter.linePos(lineEnd < 0 ? end : Math.min(end, lineEnd));
    return { message, line: from.line, column: from.col, endLine: to.line, endColumn: to.col };
  };

  const deep = offsetTooDeep(text, limits);
  const document = parseDocument(deep === null ? text : '', {
    merge: true,
    prettyErrors: false,
    logLevel: 'error',
  });
  const problems = document.errors.map(({ code, message, pos }) =>
    problem(PLAINER[code] ?? `This is not valid YAML: ${message}.`, ...pos),
  );
  if (deep !== null) problems.push(problem(tooDeep(limits), deep, deep + 1));

  const problemAt: YamlFile['problemAt'] = (path, message, part = 'value') => {
    let node: unknown = document.contents;
    let marked = node;
    for (const [index, key] of path.entries()) {
      const pair = isMap(node)
        ? node.items.find((item) => isScalar(item.key) && String(item.key.value) === String(key))
        : undefined;
      node = isSeq(node) ? node.items[Number(key)] : pair?.value;
      if (!pair && !isNode(node)) break;
      const onValue = isScalar(node) && node.source !== '' && (part === 'value' || index < path.length - 1);
      marked = onValue || !pair ? node : pair.key;
    }
    const [start, end] = (isNode(marked) ? marked.range : null) ?? [0, 0];
    return problem(message, start, end);
  };
  return { document, problems, problemAt };
}
