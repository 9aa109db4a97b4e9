import { chromium } from 'playwright-core';
import { findProgram } from './needs';

const program =
  process.env.POOLWATCH_BROWSER ??
  ['chromium', 'chromium-browser', 'google-chrome'].map((name) => findProgram(name)).find(Boolean);

/** The reason to skip a suite that needs a browser, or null when there is one. */
export const missingBrowser = program
  ? null
  : 'no chromium: install it, or set POOLWATCH_BROWSER to a Chromium-based browser';

/** A headless browser that can resolve no name but loopback's. */
export function launchBrowser() {
  if (missingBrowser) throw new Error(missingBrowser);
  return chromium.launch({
    executablePath: program,
    args: [
      // With no GPU, Chromium would emulate one, which is far slower than drawing in software.
      '--disable-gpu',
      '--disable-background-networking',
      '--disable-component-update',
      '--no-proxy-server',
      '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost',
    ],
  });
}
