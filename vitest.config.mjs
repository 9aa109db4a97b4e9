import { defineConfig } from 'vitest/config';

const project = (name, options = {}) => ({
  extends: true,
  test: { name, include: [`test/${name}/**/*.test.{ts,tsx}`], ...options },
});

// Suites that start real programs run one file at a time, after the rest, so that they measure an idle machine.
const realPrograms = (groupOrder) => ({
  testTimeout: 180_000,
  hookTimeout: 300_000,
  fileParallelism: false,
  sequence: { groupOrder },
});

export default defineConfig({
  test: {
    testTimeout: 60_000,
    hookTimeout: 60_000,
    projects: [
      project('unit'),
      project('contract'),
      project('integration', realPrograms(1)),
      project('editor', realPrograms(2)),
    ],
  },
});
