import { parseArgs } from 'node:util';
import { soak } from './soak';

const { values } = parseArgs({
  options: {
    operations: { type: 'string', default: '1000' },
    seed: { type: 'string', default: '1' },
    round: { type: 'string', default: '0' },
  },
});
const [operations, seed, firstRound] = [values.operations, values.seed, values.round].map(Number);
if (![operations, seed, firstRound].every(Number.isInteger) || operations < 1 || firstRound < 0) {
  console.error('--operations, --seed and --round take whole numbers.');
  process.exit(2);
}

const { violations, ...tally } = await soak({ operations, seed, firstRound });
console.log(JSON.stringify(tally, null, 2));
for (const violation of violations) console.error(violation);
console.log(`${tally.operations} operations, ${violations.length} violations.`);
process.exit(violations.length === 0 ? 0 : 1);
