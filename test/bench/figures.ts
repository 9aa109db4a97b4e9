import { quantile } from 'simple-statistics';

/** One line of the report. `met` is left out of a baseline, which has no target. */
export interface Figure {
  what: string;
  measured: string;
  target?: string;
  met?: boolean;
}

export const ms = (seconds) => `${(seconds * 1000).toFixed(seconds < 0.01 ? 1 : 0)} ms`;
export const megabytes = (bytes) => `${(bytes / 1e6).toFixed(1)} MB`;

export function heapUsed() {
  for (let pass = 0; pass < 3; pass++) globalThis.gc();
  return process.memoryUsage().heapUsed;
}

/** Each sample has `measured` and `truth`, both `{controlPlane, nodes}`, and may have a `verdict`. */
export function accuracyOf(samples, limit = 0.1) {
  const p99 = (clock) =>
    quantile(
      samples.map(({ measured, truth }) => Math.abs(measured[clock] - truth[clock])),
      0.99,
    );
  const later = ({ controlPlane, nodes }) => (nodes > controlPlane ? 'nodes' : 'control-plane');
  const wrong = samples.filter(
    ({ measured, truth, verdict = later(measured) }) => verdict !== 'too-close' && verdict !== later(truth),
  ).length;
  const [controlPlane, nodes] = [p99('controlPlane'), p99('nodes')];
  return {
    measured: `p99 ${ms(controlPlane)} control plane, ${ms(nodes)} nodes; ${wrong} of ${samples.length} verdicts wrong`,
    met: controlPlane <= limit && nodes <= limit && wrong === 0,
  };
}

export function sampleOf(record, truth) {
  if (record.outcome !== 'succeeded')
    throw new Error(
      `An operation ended ${record.outcome}: ${JSON.stringify([record.controlPlane, record.nodes])}`,
    );
  return {
    measured: { controlPlane: record.controlPlane.seconds, nodes: record.nodes.seconds },
    truth,
    verdict: record.bottleneck,
  };
}
