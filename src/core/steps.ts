/** Long pure work, which yields wherever its caller may let other things run. */
export type Steps<Result> = Generator<void, Result>;

/** As `map`, with a step for each `batch` items. A short list takes no step at all. */
export function* mapInSteps<Item, Result>(
  items: readonly Item[],
  batch: number,
  map: (item: Item) => Result,
): Steps<Result[]> {
  const results: Result[] = [];
  for (const item of items) if (results.push(map(item)) % batch === 0) yield;
  return results;
}

/** Takes the steps with a pause between each two. */
export async function takeSteps<Result>(
  steps: Steps<Result>,
  pause: () => Promise<unknown>,
): Promise<Result> {
  for (;;) {
    const step = steps.next();
    if (step.done) return step.value;
    await pause();
  }
}

export function allAtOnce<Result>(steps: Steps<Result>): Result {
  for (;;) {
    const step = steps.next();
    if (step.done) return step.value;
  }
}
