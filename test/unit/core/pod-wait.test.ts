import { expect, it } from 'vitest';
import { PodWaits } from '../../../src/core/observe/pod-wait';
import { startRecording } from '../../../src/core/observe/recorder';
import { at } from '../../support/events';
import { simulate } from '../../support/simulation';
import { SHOP } from '../scenarios/fixtures';
import { podWaitNotes } from '../../../src/present/pod-wait';

const seen = (seconds, live = true) => ({ at: at(seconds), since: at(seconds), allowance: 0.1, live });

function setUp() {
  const waits = new PodWaits((node) => node.split('-')[0]);
  const pod = (seconds, uid, state, live = true) =>
    waits.podsChanged({
      changed: [{ uid, node: null, unschedulable: false, running: false, ...state }],
      removed: [],
      seen: seen(seconds, live),
    });
  const nodeReady = (seconds, name) =>
    waits.nodesChanged({ changed: [{ name, ready: true }], removed: [], seen: seen(seconds) }, new Map());
  const report = () => waits.report((pool) => (pool === 'good' ? 'True' : 'False'));
  return { waits, pod, nodeReady, report };
}

it('reports pools whose registration is healthy apart from the others', () => {
  const { pod, nodeReady, report } = setUp();
  for (const uid of ['a', 'b']) pod(0, uid, { unschedulable: true });
  nodeReady(58, 'good-1');
  pod(60, 'a', { node: 'good-1' });
  pod(64, 'a', { node: 'good-1', running: true });
  nodeReady(1900, 'flaky-1');
  pod(1901, 'b', { node: 'flaky-1' });
  expect(report()).toEqual({
    healthy: [
      {
        pool: 'good',
        health: 'True',
        pods: 1,
        bound: { n: 1, median: 60, p90: 60, max: 60 },
        running: { n: 1, median: 64, p90: 64, max: 64 },
      },
    ],
    other: [
      {
        pool: 'flaky',
        health: 'False',
        pods: 1,
        bound: { n: 1, median: 1901, p90: 1901, max: 1901 },
        running: null,
      },
    ],
  });
});

it('leaves out a pod that found room on a node that was Ready already, and a wait that began unseen', () => {
  const { waits, pod, nodeReady, report } = setUp();
  waits.begin([], [{ uid: 'early', unschedulable: true }]);
  nodeReady(5, 'good-1');
  pod(10, 'roomy', { unschedulable: true });
  pod(10, 'early', { unschedulable: true });
  pod(10, 'in-a-gap', { unschedulable: true }, false);
  pod(20, 'roomy', { node: 'good-1', running: true });
  nodeReady(50, 'good-2');
  for (const uid of ['early', 'in-a-gap']) pod(51, uid, { node: 'good-2', running: true });
  expect(report()).toEqual({ healthy: [], other: [], untimed: 2 });
  expect(podWaitNotes(report())).toEqual(['2 pods waited for a time that could not be measured.']);
});

it('says that no pod waited only when that is known', () => {
  const { waits, pod, report } = setUp();
  expect(podWaitNotes(report())).toEqual(['No pod waited for a new node.']);
  waits.begin([], [{ uid: 'early', unschedulable: true }]);
  pod(10, 'late', { unschedulable: true });
  expect(podWaitNotes(report())).toEqual(['2 pods are still Pending, with no node.']);
});

it('knows nothing of the waits where pods may not be read', async () => {
  const sim = simulate();
  sim.control.inject({ type: 'forbidden', path: '/pods', seconds: 1e6 });
  const recording = await sim.run(startRecording(sim.engine.operations, SHOP));
  await sim.run(recording.stop({ wait: false }));
  expect(podWaitNotes(recording.podWait())).toEqual([
    'The pods could not be read, so their waits are unknown.',
  ]);
});
