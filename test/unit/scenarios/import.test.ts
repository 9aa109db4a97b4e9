import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { stepOf } from '../../../src/core/analysis/groups';
import { readHistory } from '../../../src/core/operation/history';
import { createEngine } from '../../../src/app/engine';
import { exportResults, importResults } from '../../../src/app/results';
import { exportAs } from '../../../src/formats/export';
import { parseResults } from '../../../src/formats/result-file';
import { AKS, recordOf, simulateRuns } from './fixtures';

const json = (value) => `${JSON.stringify(value, null, 2)}\n`;
const lines = (...values) => values.map((value) => JSON.stringify(value)).join('\n');
const exported = (format, record) => exportAs(format, { id: record.id, operations: [record] });

/** Imports into an empty journal on disk, and opens that afresh. */
async function imported(text) {
  const home = mkdtempSync(join(tmpdir(), 'poolwatch-import-'));
  onTestFinished(() => rmSync(home, { recursive: true }));
  const open = () =>
    createEngine({ env: { POOLWATCH_HOME: home }, warn: (line) => expect.unreachable(line) });
  writeFileSync(join(home, 'results.json'), text);
  await importResults(open(), [join(home, 'results.json')]);
  const engine = open();
  return { engine, records: (await readHistory(engine.operations)).operations };
}

describe("Poolwatch's own results", () => {
  it('are exported the same after an import, with their nodes, steps and waits', async () => {
    const sim = simulateRuns();
    const { id } = await sim.complete(`cluster: ${AKS}
pools: 2
steps:
  - create: { count: 1, size: Standard_D2ds_v5, version: initial, labels: { a: b } }
  - scale: { count: 3, step: 1 }
  - together: [upgrade, update]`);
    const text = await exportResults(sim.engine, id, 'json');
    const { operations } = JSON.parse(text);
    expect(operations.flatMap(({ steps = [] }) => steps.flatMap((step) => step.nodeTimings))).not.toEqual([]);
    expect(operations.some(({ queuedSeconds }) => queuedSeconds > 0)).toBe(true);

    const { engine, records } = await imported(text);
    expect(records).toHaveLength(operations.length);
    for (const record of records) {
      expect(record).toMatchObject({ origin: 'imported', importedFrom: 'Poolwatch' });
      expect(await exportResults(engine, record.id, 'json')).toBe(
        await exportResults(sim.engine, record.id, 'json'),
      );
    }
    expect(JSON.parse(await exportResults(engine, id, 'json')).operations).toEqual(operations);
  });

  it("of the first release's history come in whole", async () => {
    const text = readFileSync(join(import.meta.dirname, '../../fixtures/journal-1/history.json'), 'utf8');
    const { engine } = await imported(text);
    for (const record of JSON.parse(text).operations)
      expect(await exportResults(engine, record.id, 'json')).toBe(json(record));
  });

  it('keep their counts beside a broken node, and fields that a later version adds', async () => {
    const plain = recordOf({ from: 3, to: 4 });
    const node = { name: 'n', later: 1, registered: 1, ready: 2, schedulable: 2, stage: 'later' };
    const record = {
      later: { deep: [1] },
      ...plain,
      nodes: { ...plain.nodes, expected: 3, later: true },
      nodeTimings: [node],
      request: { ...plain.request, later: 'x' },
    };
    const { engine, records } = await imported(json(record));
    expect(records).toMatchObject([{ from: 3, to: 4 }]);
    expect(await exportResults(engine, record.id, 'json')).toBe(json(record));
  });

  it("gain no run, and an autoscaler's change stays apart", async () => {
    const operations = [recordOf({ origin: 'noticed', madeBy: 'autoscaler' }), recordOf()];
    const { records } = await imported(json({ operations, next: null }));
    expect(records.map(({ run }) => run)).toEqual([undefined, undefined]);
    expect(records.map(stepOf)).toEqual(['scale up', 'scale up by an autoscaler']);
  });

  it('are interrupted if they were still running', async () => {
    const running = { ...recordOf(), outcome: 'running', phase: 'timing' };
    const { records } = await imported(json({ ...running, steps: [running] }));
    const stopped = { outcome: 'interrupted', phase: 'ended' };
    expect(records).toMatchObject([{ ...stopped, steps: [stopped] }]);
  });

  it('get their end from a later file, and keep it', async () => {
    const ended = recordOf();
    const running = { ...ended, id: '20260105-100000-120a3f9', outcome: 'running', phase: 'timing' };
    const { engine } = await imported(json(running));
    const later = join(engine.home, 'later.json');
    writeFileSync(later, json({ ...ended, id: running.id }));
    const counts = [(await importResults(engine, [later], { dryRun: true })).imported];
    for (const file of [later, later, join(engine.home, 'results.json')])
      counts.push((await importResults(engine, [file])).imported);
    expect(counts).toEqual([1, 1, 0, 0]);
    expect((await readHistory(engine.operations)).operations).toMatchObject([{ outcome: 'succeeded' }]);
  });

  it.each([
    [{ nodeTimings: [{ name: 5 }] }, /at operations.0.nodeTimings.0.name: "name" must be text/],
    [{ request: { action: 'remove-machines', pool: 'p' } }, /"machines" is missing/],
    [{ steps: [{ ...recordOf(), steps: [] }] }, /no steps of its own/],
    [{ warnings: 'x' }, /"warnings" must be a list/],
  ])('are refused with the place of a bad field', (fields, message) => {
    expect(() => parseResults(json({ operations: [{ ...recordOf(), ...fields }] }))).toThrow(message);
  });
});

describe("Telescope's results", () => {
  const row = (name, duration, metadata, start_timestamp = '2026-01-05T10:00:00Z') => ({
    operation_info: { name, cloud: 'azure', start_timestamp, duration, success: true, metadata },
  });

  it('include those of the Machine API, whose timers mean something else', async () => {
    const pool = { cluster_name: 'c', agent_pool_name: 'machines', vm_size: 'Standard_D2_v3' };
    const scale = {
      ...{ scale_machine_count: 10, command_execution_time: 4, node_readiness_time: 60 },
      percentile_node_readiness_times: { P100: { target_nodes: 12 } },
    };
    const { records } = await imported(
      lines(
        row('create_machine_agentpool', 42, pool),
        row('scale_machine', 95, { ...pool, ...scale }, '2026-01-05T10:01:00Z'),
      ),
    );
    expect(records).toMatchObject([
      {
        ...{
          kind: 'scale',
          pool: 'machines',
          from: 2,
          to: 12,
          acceptedSeconds: 4,
          importedFrom: 'Telescope',
        },
        controlPlane: { seconds: 35, low: 0, high: 36 },
        nodes: { seconds: 95, low: 62, high: 96 },
      },
      { kind: 'create', pool: 'machines', to: 0, controlPlane: { seconds: 42, low: 11, high: 43 } },
    ]);
    expect(records.map(({ run }) => run)).toEqual([undefined, undefined]);
  });

  it("name an EKS node group, and allow for the whole seconds of 'duration'", () => {
    expect(
      parseResults(lines(row('delete_node_pool', 100, { node_group_name: 'ng' }))).records,
    ).toMatchObject([{ pool: 'ng', controlPlane: { seconds: 100, low: 69, high: 101 } }]);
  });
});

describe("PerfKitBenchmarker's results", () => {
  it.each([
    ['GCP', 'us-central1-a', 'GKE', 'us-central1'],
    ['GCP', 'us-central1', 'GKE', 'us-central1'],
    ['AWS', 'us-east-1a,us-east-1b', 'AWS', 'us-east-1'],
    ['AWS', 'us-east-1', 'AWS', 'us-east-1'],
    ['Azure', 'eastus2-1', 'Azure', 'eastus2'],
  ])('describe the cluster, not the client VM: %s in %s', (theirs, zone, cloud, region) => {
    const labels = `|container_cluster_cloud:${theirs}|,|container_cluster_machine_type:big|,|container_cluster_name:pkb-1|,|container_cluster_zone:${zone}|,|machine_type:client|`;
    const row = { metric: 'ConcurrentOps_Create_EndToEndLatency', value: 60, timestamp: 1767607266, labels };
    expect(parseResults(lines(row)).records).toMatchObject([
      { cloud, region, size: 'big', cluster: 'pkb:pkb-1', importedFrom: 'PerfKitBenchmarker' },
    ]);
  });

  it('are refused if their labels are damaged, which could hide that they are from the sandbox', async () => {
    const text = await exported('pkb', recordOf({ sandbox: true }));
    expect(() => parseResults(text.replace('true|"', 'tr"'))).toThrow(
      /line 1 .*"labels" must be written like/,
    );
  });

  it('are written with the same keys', async () => {
    const text = await exported('pkb', recordOf());
    expect(text).toContain(
      '|container_cluster_cloud:Azure|,|container_cluster_machine_type:Standard_D4ds_v5|,|container_cluster_name:prod|,|container_cluster_zone:eastus2|',
    );
    expect(parseResults(text).records).toMatchObject([{ region: 'eastus2', importedFrom: 'Poolwatch' }]);
  });
});
