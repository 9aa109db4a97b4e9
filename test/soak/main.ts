import { parseArgs } from 'node:util';
import { soak } from './soak';

const { values } = parseArgs({
  options: { operations: { type: 'string', default: '1000' }, seed: { type: 'string', default: '1' } },
});
const [operations, seed] = [Number(values.operations), Number(values.seed)];
if (!Number.isInteger(operations) || operations < 1 || !Number.isInteger(seed)) {
  console.error('--operations and --seed take whole numbers.');
  process.exit(2);
}

const { violations, ...tally } = await soak({ operations, seed });
console.log(JSON.stringify(tally, null, 2));
for (const violation of violations) console.error(violation);
console.log(`${tally.operations} operations, ${violations.length} violations.`);
process.exit(violations.length === 0 ? 0 : 1);
