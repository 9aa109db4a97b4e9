import * as vscode from 'vscode';
import { markdownText } from './outside-text';

type Value = string | number | null | undefined | false;

/** A paragraph, a table of facts, or a heading with its list. Whatever is empty is left out. */
export type Block = Value | { facts: Record<string, Value> } | { heading: string; lines: readonly string[] };

const given = (value: Value): value is string | number => value === 0 || Boolean(value);

function markdownOf(block: Block): string {
  if (typeof block !== 'object' || block === null) return given(block) ? markdownText(String(block)) : '';
  if ('facts' in block) {
    return Object.entries(block.facts)
      .flatMap(([name, value]) =>
        given(value) ? `${markdownText(name)}: ${markdownText(String(value))}` : [],
      )
      .join('  \n');
  }
  const list = block.lines.map((line) => `- ${markdownText(line)}`).join('\n');
  return list && `**${markdownText(block.heading)}**\n\n${list}`;
}

/** All that it is given stays text. */
export function tooltipOf(title: string, ...blocks: Block[]): vscode.MarkdownString {
  return new vscode.MarkdownString(
    [`**${markdownText(title)}**`, ...blocks.map(markdownOf)].filter(Boolean).join('\n\n'),
  );
}

export function iconOf(id: string, colour?: string): vscode.ThemeIcon {
  return new vscode.ThemeIcon(id, colour === undefined ? undefined : new vscode.ThemeColor(colour));
}

/** A row's description, from the parts that it has. */
export function dotted(...parts: Value[]): string {
  return parts.filter(given).join(' · ');
}
