import { scenarioFrom } from '../../src/formats/scenario-file';
import { FAULTS, OPENING_FAULTS, strikeAtRandom } from './faults';
import { clockViolations } from './invariants';

const STRIKES = 4;

/** Runs a scenario under faults, resuming it and cleaning up after it as a user would. */
export async function runUnderFaults(scenario, site, draw) {
  const { sim } = site;
  const names = [];
  const standing = sim.control.pools().length;
  const { id } = await site.runs.start(await site.runs.plan(scenarioFrom(scenario, 'soak.poolwatch.yaml')));
  for (let strike = 0; strike < STRIKES; strike++) {
    await sim.time.sleep(draw(0, 120));
    await strikeAtRandom(draw(0, 1) < 0.2 ? OPENING_FAULTS : FAULTS, site, draw, names);
  }
  const problems = (await site.settle()) ? [] : ['it never finished'];
  sim.control.clearFaults();
  await site.runs.cleanup(await site.runs.planCleanup());

  const records = await site.runs.records(id);
  const performed = sim.sandbox.truth.operations;
  const changes = new Set(performed.map(({ kind, pool }) => `${kind} ${pool}`));
  if (changes.size < performed.length) problems.push('a change was made twice');
  if (sim.control.pools().length > standing) problems.push('a pool is leaked');
  for (const truth of performed) {
    const record = records.find(
      ({ kind, pool, outcome }) => kind === truth.kind && pool === truth.pool && outcome === 'succeeded',
    );
    problems.push(
      ...(record ? clockViolations(record, truth) : [`the ${truth.kind} of ${truth.pool} was lost`]),
    );
  }
  return { names, records, performed, problems };
}
