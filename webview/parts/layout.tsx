import type { ComponentChildren } from 'preact';
import { filledColumns, type Table as SharedTable } from '../../src/present/tables';
import { capitalized } from '../../src/present/format';
import { Icon, type Tone } from './icon';

interface HeaderProps {
  title: string;
  /** What the title shortens. */
  hint?: string | undefined;
  sandbox: boolean;
  facts: ComponentChildren[];
  children?: ComponentChildren;
}

/** Its children are the panel's actions. */
export function Header({ title, hint, sandbox, facts, children }: HeaderProps) {
  return (
    <header>
      <div class="heading">
        <h1 title={hint}>{title}</h1>
        {sandbox && (
          <span class="tag" title="Simulated: no real cloud was involved">
            <Icon name="beaker" />
            Sandbox
          </span>
        )}
      </div>
      <ul class="facts">
        {facts.filter(Boolean).map((fact) => (
          <li>{fact}</li>
        ))}
      </ul>
      <div class="actions">{children}</div>
    </header>
  );
}

interface SectionProps {
  title: string;
  aside?: ComponentChildren;
  children: ComponentChildren;
}

export function Section({ title, aside, children }: SectionProps) {
  return (
    <section>
      <div class="section-head">
        <h2>{title}</h2>
        {aside && <div class="muted">{aside}</div>}
      </div>
      {children}
    </section>
  );
}

interface VerdictProps {
  sentence: string;
  /** What the sentence opens with, where that may have colons of its own. */
  lead?: string | undefined;
  announced?: boolean;
}

/** The panel's answer. Its lead, up to a colon or a semicolon, carries the weight. */
export function Verdict({ sentence, lead, announced = true }: VerdictProps) {
  const split = lead?.length ?? sentence.search(/[:;] /) + 1;
  return (
    <p class="verdict" role={announced ? 'status' : undefined} data-testid="verdict">
      <strong>{split ? sentence.slice(0, split) : sentence}</strong>
      {/* Preact rewrites an empty string on every render, which a screen reader may take for news. */}
      {split > 0 && sentence.slice(split)}
    </p>
  );
}

interface NoticeProps {
  tone: Extract<Tone, 'bad' | 'doubt'>;
  title?: string;
  code?: string;
  children: ComponentChildren;
}

export function Notice({ tone, title, code, children }: NoticeProps) {
  return (
    <div class={`notice ${tone}`}>
      <Icon name={tone === 'bad' ? 'error' : 'warning'} tone={tone} />
      <div>
        <span class="unseen">{tone === 'bad' ? 'Error: ' : 'Warning: '}</span>
        {title && (
          <p>
            <strong>{title}</strong> {code && <span class="code">{code}</span>}
          </p>
        )}
        <div>{children}</div>
      </div>
    </div>
  );
}

export function Warnings({ warnings }: { warnings: string[] }) {
  return (
    <>
      {warnings.map((warning) => (
        <Notice key={warning} tone="doubt">
          {warning}
        </Notice>
      ))}
    </>
  );
}

export function Empty({ icon, children }: { icon: string; children: ComponentChildren }) {
  return (
    <div class="empty">
      <Icon name={icon} />
      {children}
    </div>
  );
}

interface TableProps {
  label: string;
  columns: string[];
  /** Its cells are figures, and line up on the right. */
  figures?: boolean;
  children: ComponentChildren;
}

/** A narrow panel scrolls it sideways, so it takes the focus. */
export function Table({ label, columns, figures = false, children }: TableProps) {
  return (
    <div class="scroller" role="group" aria-label={label} tabIndex={0}>
      <table class={figures ? 'figures' : undefined}>
        <thead>
          <tr>
            {columns.map((column) => (
              <th scope="col">{column}</th>
            ))}
          </tr>
        </thead>
        <tbody>{children}</tbody>
      </table>
    </div>
  );
}

/** A table that the terminal and the reports have too. Each row is headed by its first cell. */
export function DataTable({
  label,
  table,
  without,
}: {
  label: string;
  table: SharedTable;
  without?: string;
}) {
  const [first, ...others] = filledColumns(table).filter(({ title }) => title !== without);
  if (!first) return null;
  return (
    <Table label={label} columns={[first, ...others].map(({ title }) => title)} figures>
      {table.rows.map((row) => (
        <tr>
          <th scope="row">{capitalized(String(row[first.index]))}</th>
          {others.map(({ index }) => (
            <td>{row[index] ?? '—'}</td>
          ))}
        </tr>
      ))}
    </Table>
  );
}
