// The one module that imports the toolkit, which is archived upstream: replacing it touches nothing else.
import { provideVSCodeDesignSystem, vsCodeButton } from '@vscode/webview-ui-toolkit';
import { h, type ComponentChildren } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { LinkTarget, PanelCommand } from '../../src/editor/panels/contract';
import { send } from '../host';
import { Icon } from './icon';

provideVSCodeDesignSystem().register(vsCodeButton());

interface ButtonProps {
  onClick: () => void;
  appearance?: 'primary' | 'secondary' | 'quiet';
  title?: string;
  children: ComponentChildren;
}

export function Button({ appearance = 'secondary', children, ...rest }: ButtonProps) {
  const attributes = { appearance: appearance === 'primary' ? 'primary' : 'secondary', class: appearance };
  return h('vscode-button', { ...attributes, ...rest }, children);
}

/** Labelled by hidden text: the toolkit's own icon button puts `aria-label` on an element that has no role. */
export function IconButton({ icon, label, onClick }: { icon: string; label: string; onClick: () => void }) {
  return (
    <Button appearance="quiet" title={label} onClick={onClick}>
      <Icon name={icon} />
      <span class="unseen">{label}</span>
    </Button>
  );
}

export function runs(command: PanelCommand): () => void {
  return () => send({ type: 'command', command });
}

export function opens(target: LinkTarget): () => void {
  return () => send({ type: 'open', target });
}

export function Link({ target, children }: { target: LinkTarget; children: ComponentChildren }) {
  return (
    <button type="button" class="link" onClick={opens(target)}>
      {children}
    </button>
  );
}

const COPIED_MS = 1500;

export function CopyButton({ what, text }: { what: string; text: () => string }) {
  const [copied, setCopied] = useState(false);
  useEffect(() => {
    const timer = copied ? setTimeout(() => setCopied(false), COPIED_MS) : undefined;
    return () => clearTimeout(timer);
  }, [copied]);
  const copy = () => {
    send({ type: 'copy', text: text() });
    setCopied(true);
  };
  return (
    <>
      <IconButton icon={copied ? 'check' : 'copy'} label={`Copy ${what}`} onClick={copy} />
      <span class="unseen" aria-live="polite">
        {copied && 'Copied'}
      </span>
    </>
  );
}
