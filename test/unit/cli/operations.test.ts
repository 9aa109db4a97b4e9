import { describe, expect, it } from 'vitest';
import { exitCodeOfRecord } from '../../../src/cli/exit';
import { painter, widthOf } from '../../../src/cli/terminal/text';
import { drawClocks } from '../../../src/cli/views/clocks';
import { drawOperation } from '../../../src/cli/views/operation';
import { drawDetails } from '../../../src/cli/views/operation-details';
import { operationTable } from '../../../src/cli/views/operation-table';
import { endedView } from '../../../src/cli/watching';
import { examine } from '../../../src/app/doctor';
import { DEMO } from '../../../src/app/sandbox';
import { simulate } from '../../support/simulation';

const { cluster } = DEMO;
const scale = (count) => ({ action: 'scale', pool: 'web', count });
const text = (lines) => lines.map(painter(false)).join('\n');
const barLength = (line) => line.match(/━*[●╸]/)[0].length;

describe('drawing an operation', () => {
  it('freezes the clock that has stopped while the other runs on, on one axis', async () => {
    const record = await simulate().perform(cluster, scale(5));
    const midway = {
      record: {
        ...record,
        outcome: 'running',
        controlPlane: { ...record.controlPlane, seconds: 20, low: 19.98, high: 20.02 },
        nodes: { ...record.nodes, state: 'running', seconds: null, low: null, high: null, ready: 4 },
      },
      elapsed: 40,
      showing: { controlPlane: 20, nodes: 40 },
    };
    const [controlPlane, nodes, axis] = text(drawClocks(midway, 110)).split('\n');
    expect(controlPlane).toMatch(/20\.0 s {2}━+●·+ {2}✓ done ±0\.02 s$/);
    expect(nodes).toMatch(/40\.0 s {2}━+╸ {2}. 4\/5 Ready$/);
    expect(barLength(nodes)).toBe(2 * barLength(controlPlane));
    expect(axis).toMatch(/^ +0 +10s +20s +30s +40s$/);
  });

  it('fits every width, and always gives the verdict and the sandbox mark', async () => {
    const record = await simulate().perform(cluster, scale(7), { step: 2, pauseSeconds: 1 });
    for (const width of [40, 60, 79, 120]) {
      const lines = drawOperation(endedView(record), width);
      expect(Math.max(...[...lines, ...operationTable([record], width)].map(widthOf))).toBeLessThanOrEqual(
        width,
      );
      expect(text(lines).replace(/\s+/g, ' ')).toMatch(/\[sandbox\].* 2\/2 5 → 7 .*finished last/);
    }
    expect(text(drawOperation(endedView(record), Infinity))).not.toContain('━');
  });

  it("does not put a drain's progress in the cloud's mouth", async () => {
    const record = {
      ...(await simulate().perform(cluster, scale(5))),
      outcome: 'running',
      progress: 'Going on.',
    };
    const drawn = (phase) => text(drawOperation(endedView({ ...record, phase }), Infinity));
    expect(drawn('timing')).toMatch(/^Azure: Going on/m);
    expect(drawn('draining')).toMatch(/^Going on/m);
  });

  it('names the nodes that never became Ready, and what they wait for', async () => {
    const sim = simulate();
    sim.control.behave(cluster, 'web', { nodes: 'never-ready' });
    const record = await sim.perform(cluster, scale(4), { timeoutSeconds: 200 });
    expect(text(drawOperation(endedView(record), Infinity))).toMatch(
      /timed out, 3\/4 Ready[^]*Registered, never Ready: aks-web/,
    );
    expect(text(drawDetails(record, Infinity))).toMatch(/aks-web\S+ was still waiting for /);
    expect(exitCodeOfRecord(record)).toBe(1);
  });
});

describe('exit codes', () => {
  it('are 2 when someone else changed the pool before the request was sent', async () => {
    const sim = simulate();
    const plan = await sim.run(sim.engine.plan(cluster, scale(5)));
    await sim.perform(cluster, scale(4));
    const record = await sim.run(sim.engine.operations.start(plan).then(({ done }) => done));
    expect([record.controlPlane.error.code, exitCodeOfRecord(record)]).toEqual(['PoolChanged', 2]);
    const sentEarlier = await sim.perform(cluster, scale(6));
    expect(exitCodeOfRecord({ ...record, steps: [sentEarlier, record] })).toBe(1);
  });

  it('are 1 when the cloud refuses the request', async () => {
    const sim = simulate();
    sim.control.behave(cluster, 'web', {
      failure: { code: 'InvalidInput', message: 'No.', when: 'at-once' },
    });
    expect(exitCodeOfRecord(await sim.perform(cluster, scale(5)))).toBe(1);
  });
});

describe('doctor', () => {
  it('passes a cluster with all rights, and sends no change', async () => {
    const sim = simulate();
    const report = await sim.run(examine(sim.engine.services, cluster));
    expect(report.checks.filter(({ status }) => status !== 'ok')).toEqual([]);
    expect(report.checks.map(({ name }) => name)).toEqual(
      expect.arrayContaining(['Kubernetes API', 'Evict pods']),
    );
    expect(sim.sandbox.log.writes).toEqual([]);
  });

  it("reports an unreachable Kubernetes API with its fix, beside the cloud's checks", async () => {
    const sim = simulate();
    sim.control.inject({ type: 'unreachable', service: 'kubernetes', seconds: 600 });
    const { ok, checks } = await sim.run(examine(sim.engine.services, cluster));
    expect([ok, checks[0].status]).toEqual([false, 'ok']);
    expect(checks.at(-1)).toMatchObject({
      name: 'Kubernetes API',
      status: 'failed',
      fix: expect.stringContaining('VPN'),
    });
  });

  it('only warns when the rights cannot be asked about', async () => {
    const sim = simulate();
    sim.control.inject({ type: 'forbidden', path: 'permissions|selfsubject', seconds: 600 });
    const { ok, checks } = await sim.run(examine(sim.engine.services, cluster));
    const warned = checks.filter(({ status }) => status === 'warning').map(({ name }) => name);
    expect([ok, warned]).toEqual([true, ['Azure rights', 'Kubernetes rights']]);
  });

  it('fails a cluster that does not exist, and refuses a malformed reference', async () => {
    const sim = simulate();
    expect((await sim.run(examine(sim.engine.services, `${cluster}-gone`))).ok).toBe(false);
    await expect(sim.run(examine(sim.engine.services, 'aks:half'))).rejects.toMatchObject({
      kind: 'invalid',
    });
  });
});
