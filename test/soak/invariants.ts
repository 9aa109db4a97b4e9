/** `startedAt` and the bounds are rounded to the millisecond. */
const ROUNDING = 0.0011;

export function clockViolations(record, truth) {
  const found = [];
  for (const [name, at] of [
    ['controlPlane', truth.ended],
    ['nodes', truth.nodesMet],
  ]) {
    const { state, low, high } = record[name];
    if (state === 'timed-out') found.push(`the ${name} clock timed out: ${record[name].error.message}`);
    if (state !== 'done') continue;
    const seconds = at === null ? NaN : at - truth.sent;
    if (!(seconds >= low - ROUNDING && seconds <= high + ROUNDING)) {
      found.push(`the ${name} clock's bounds are ${low} to ${high}, and the truth ${seconds}`);
    }
  }
  return found;
}

/**
 * What went wrong with one change, given its records (one for each step) and the operations that the
 * sandbox really performed for it.
 */
export function violationsOf(records, performed, sandbox) {
  const found = [];
  const sent = records.filter(
    (record) =>
      record.controlPlane.state !== 'failed' || record.acceptedSeconds !== null || record.operationId,
  );
  if (performed.length > sent.length)
    found.push(`${performed.length} changes were made for ${sent.length} asked`);
  for (const [index, truth] of performed.entries()) {
    const record = records[index];
    if (!record) continue;
    if (record.outcome !== 'succeeded') {
      found.push(
        `a change that the cloud made was lost as ${record.outcome}: ${record.controlPlane.error?.message ?? record.warnings.at(-1)}`,
      );
    }
    found.push(...clockViolations(record, truth));
  }
  const phantom = records.slice(performed.length).find(({ outcome }) => outcome === 'succeeded');
  if (phantom) found.push('a change that the cloud never made was reported as done');
  const cordoned = sandbox.control.cordoned();
  if (cordoned.length > 0) found.push(`left cordoned: ${cordoned.join(', ')}`);
  if (sandbox.log.counts.foreign > 0) found.push('a request went to a foreign origin');
  return found;
}
