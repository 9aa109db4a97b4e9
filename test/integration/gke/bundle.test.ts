import { expect, it, onTestFinished } from 'vitest';
import { scratchCli } from '../../support/cli';

// A library that is loaded on first use can differ between the source and the bundle.
it.each([
  ['gke:acme-games/europe-west4/games-prod', 'lobby', 6],
  ['kube:batch', 'reserved', 3],
])('scales a pool of %s with the built command line', async (cluster, pool, count) => {
  const cli = scratchCli();
  onTestFinished(() => cli.dispose());
  const { code, json } = await cli.run([
    'scale',
    cluster,
    pool,
    `--count=${count}`,
    '--sandbox',
    '--yes',
    '--json',
  ]);
  expect(json).toMatchObject({ controlPlane: { state: 'done' }, nodes: { state: 'done', ready: count } });
  expect(code).toBe(0);
});
