import { expect, it } from 'vitest';
import { desktop, runInCodeServer, runOnDesktop } from '../host/runners';

export function extensionHost(rig) {
  it(`passes its suite in ${desktop ? 'desktop VS Code' : 'code-server'}`, async () => {
    const results = desktop ? await runOnDesktop() : await runInCodeServer(rig.editor);
    expect(Object.values(results)).toEqual(['passed', 'passed', 'passed']);
  });
}
