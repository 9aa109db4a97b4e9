import { randomBytes } from 'node:crypto';

export interface PageAddresses {
  /** The origin of the bundle's files, as a content security policy names it. */
  cspSource: string;
  script: string;
  style: string;
}

function newNonce(): string {
  return randomBytes(18).toString('base64');
}

function attribute(text: string): string {
  return text.replaceAll('&', '&amp;').replaceAll('"', '&quot;');
}

/** An empty shell: every word that a panel shows arrives later, as a message. */
export function pageHtml({ cspSource, script, style }: PageAddresses): string {
  const nonce = newNonce();
  // The toolkit tests for :focus-visible with an empty style element, and looks for its nonce in a meta tag.
  const styleNonce = newNonce();
  const policy = [
    `default-src 'none'`,
    `script-src 'nonce-${nonce}'`,
    `style-src ${cspSource} 'nonce-${styleNonce}'`,
    `font-src ${cspSource}`,
    `base-uri 'none'`,
    `form-action 'none'`,
  ].join('; ');
  return `<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="UTF-8">
<meta http-equiv="Content-Security-Policy" content="${attribute(policy)}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta property="csp-nonce" content="${styleNonce}">
<title>Poolwatch</title>
<link rel="stylesheet" href="${attribute(style)}">
</head>
<body>
<main></main>
<script nonce="${nonce}" src="${attribute(script)}"></script>
</body>
</html>`;
}
