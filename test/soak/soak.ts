import { uniformFloat64 } from 'pure-rand/distribution/uniformFloat64';
import { xoroshiro128plus } from 'pure-rand/generator/xoroshiro128plus';
import { PoolwatchError } from '../../src/core/errors';
import { simulate } from '../support/simulation';
import { FAULTS, OPENING_FAULTS } from './faults';
import { violationsOf } from './invariants';
import { LIFECYCLES } from './lifecycles';
import { Site } from './site';

const ASKINGS = 6;

function drawer(seed) {
  const generator = xoroshiro128plus(Math.imul(seed, 2654435761));
  return (low, high) => low + (high - low) * uniformFloat64(generator);
}

/** Asks for one change under faults, and returns the names of those faults once all is quiet again. */
async function askUnderFaults(site, ref, [change, options], draw) {
  const pick = (faults) => Object.entries(faults)[Math.floor(draw(0, Object.keys(faults).length))];
  const names = [];
  const strike = ([name, fault]) => (names.push(name), fault(site, draw));
  if (draw(0, 1) < 0.3) strike(pick(OPENING_FAULTS));
  // Not awaited: the process may be killed before it has got this far.
  const asking = site.engine.plan(ref, change, options).then((plan) => site.engine.operations.start(plan));
  const refusal = asking.then(
    () => null,
    (error) => error,
  );
  const first = site.engine;
  for (let faults = draw(0, 1) < 0.5 ? 1 : 2; faults > 0; faults--) {
    // Half of them strike in the first moments, around the request, where most can go wrong.
    await site.sim.time.sleep(draw(0, 1) < 0.5 ? draw(0, 0.8) : draw(0, 50));
    await strike(pick(FAULTS));
  }
  const error = site.engine === first ? await refusal : null;
  if (error && !(error instanceof PoolwatchError)) throw error;
  const settled = await site.settle();
  site.sim.control.clearFaults();
  while (site.sim.sandbox.truth.operations.some(({ state }) => state === 'running'))
    await site.sim.time.sleep(10);
  await site.engine.clock.awake();
  // The nodes of a change that nobody is watching any more may still be on their way.
  await site.sim.time.sleep(60);
  return { names, settled };
}

async function runLifecycle(round, seed, tally) {
  const { cloud, ref, seed: cluster, changes } = LIFECYCLES[round % LIFECYCLES.length];
  const roundSeed = seed * 100_003 + round;
  const draw = drawer(roundSeed);
  const sim = simulate({
    seed: roundSeed,
    clusters: [cluster],
    cloudSkewSeconds: draw(-300, 300),
    kubeletSkewSeconds: draw(-300, 300),
  });
  const site = new Site(sim, cloud);
  const count = (group, key) => (tally[group][key] = (tally[group][key] ?? 0) + 1);

  for (const asked of changes) {
    // A change that a fault kept from being made is asked for again, as a user would.
    for (let asking = 1, made = false; !made; asking++) {
      const label = `seed ${seed}, round ${round}, ${ref} ${asked[0].action}`;
      if (asking > ASKINGS) return tally.violations.push(`${label}: never made, so its pool is leaked`);
      const known = new Set(await sim.journal.ids());
      const before = sim.sandbox.truth.operations.length;
      const { names, settled } = await sim.run(askUnderFaults(site, ref, asked, draw));
      const [id] = [...sim.journal.logs]
        .filter(([id, log]) => !known.has(id) && !log.header.parent)
        .map(([id]) => id);
      const record = id && (await site.engine.operations.view(id)).record;
      const records = record ? (record.steps ?? [record]) : [];
      const performed = sim.sandbox.truth.operations.slice(before);
      const problems = [
        ...violationsOf(records, performed, sim.sandbox),
        ...(settled ? [] : ['it never finished']),
      ];
      tally.violations.push(
        ...problems.map((problem) => `${label} under ${names.join(' and ')}: ${problem}`),
      );
      tally.operations += performed.length;
      for (const name of names) count('faults', name);
      for (const { outcome } of records) count('outcomes', outcome);
      for (const { kind } of performed) count('kinds', `${ref.split(':')[0]} ${kind}`);
      made = performed.length > 0 && performed.length >= (record?.plannedSteps?.length ?? 1);
    }
  }
  const leaked =
    changes.at(-1)[0].action === 'delete' && sim.control.pools().some(({ name }) => name === 'soak');
  if (leaked) tally.violations.push(`seed ${seed}, round ${round}, ${ref}: the pool is leaked`);
}

/** Runs whole lifecycles in simulated time, under seeded faults, until the sandbox has performed that many operations. */
export async function soak({ operations, seed }) {
  const tally = { operations: 0, kinds: {}, faults: {}, outcomes: {}, violations: [] };
  for (let round = 0; tally.operations < operations && tally.violations.length < 50; round++) {
    await runLifecycle(round, seed, tally);
  }
  return tally;
}
