import { expect, it, vi } from 'vitest';
import { toast } from '../../../src/editor/notify';

const show = vi.hoisted(() => vi.fn());
vi.mock('vscode', () => ({ window: { showErrorMessage: show } }));

it('shows a short message whole, and the rest of a long one behind a button that keeps the offers', async () => {
  const long = 'It failed. The quota is used up. Ask for more.';
  await toast('Error', 'It failed.', 'Show');
  show.mockResolvedValueOnce('Details').mockResolvedValueOnce('Show');
  expect(await toast('Error', long, 'Show')).toBe('Show');
  expect(show.mock.calls).toEqual([
    ['It failed.', 'Show'],
    ['It failed. The quota is used up.', 'Show', 'Details'],
    ['Poolwatch', { modal: true, detail: long }, 'Show'],
  ]);
});
