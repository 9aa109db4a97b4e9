import { CST, isMap, isNode, isScalar, isSeq, LineCounter, parseDocument, Parser, type Document } from 'yaml';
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

/** Where the nesting passes the limit. The parser's tokens come without recursion; building a document does not. */
function offsetTooDeep(text: string, { depth: most }: Limits): number | null {
  const open: { token: CST.Token | null | undefined; depth: number }[] = [];
  for (const token of new Parser().parse(text)) {
    if (token.type === 'document') open.push({ token: token.value, depth: 1 });
  }
  for (let next = open.pop(); next; next = open.pop()) {
    const { token, depth } = next;
    if (!CST.isCollection(token)) continue;
    if (depth > most) return token.offset;
    for (const { key, value } of token.items) {
      open.push({ token: key, depth: depth + 1 }, { token: value, depth: depth + 1 });
    }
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

  let deep: number | null;
  try {
    deep = offsetTooDeep(text, limits);
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    deep = 0;
  }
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
