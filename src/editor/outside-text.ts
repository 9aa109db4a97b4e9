/** Names and messages come from clouds, clusters and files. Each place that shows them has its own markup. */

const ZERO_WIDTH_SPACE = '\u200b';

/** For notifications and prompts, which turn `[text](command:…)` into a link and have no escape for it. */
export function withoutLinks(text: string): string {
  return text.replaceAll('](', `]${ZERO_WIDTH_SPACE}(`);
}

/** For quick picks and the status bar, which turn `$(name)` into an icon. */
export function withoutIcons(text: string): string {
  return text.replaceAll('$(', `$${ZERO_WIDTH_SPACE}(`);
}

/** One line of literal Markdown. Bare addresses are broken up too, since escaping does not stop their linking. */
export function markdownText(text: string): string {
  return text
    .replace(/\s+/g, ' ')
    .trim()
    .replace(/(:(?=\/\/)|www(?=\.)|@)/gi, `$1${ZERO_WIDTH_SPACE}`)
    .replace(/[!-/:-@[-`{-~]/g, '\\$&');
}
