import { Point, useAxis } from './chart';

const BIN_WIDTH = 1.2;
/** Heights on the track, in the order in which neighbours take them. */
const LEVELS = [50, 30, 70, 40, 60, 20, 80];

interface StripProps {
  kind: string;
  values: readonly number[];
  median: number | null;
  outliers?: readonly number[];
}

/** Every sample as a dot, with the median. The dots are one path, so a thousand cost no more than ten. */
export function Strip({ kind, values, median, outliers = [] }: StripProps) {
  const axis = useAxis();
  const flagged = new Set(outliers);
  const taken = new Map<number, number>();
  const dots = values
    .filter((value) => !flagged.has(value))
    .map((value) => {
      const bin = Math.round(axis.at(value) / BIN_WIDTH);
      const before = taken.get(bin) ?? 0;
      taken.set(bin, before + 1);
      return `M${axis.at(value).toFixed(2)} ${LEVELS[before % LEVELS.length] ?? 50}h0.001`;
    });
  return (
    <>
      <svg class={`plot dots ${kind}`} viewBox="0 0 100 100" preserveAspectRatio="none">
        <path d={dots.join('')} />
      </svg>
      {[...flagged].map((value) => (
        <Point kind={`outlier ${kind}`} at={value} />
      ))}
      {median !== null && <Point kind="median" at={median} />}
    </>
  );
}
