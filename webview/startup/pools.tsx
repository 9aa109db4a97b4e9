import type { PhaseSpan } from '../../src/core/measure/milestones';
import type { PoolStarts } from '../../src/core/observe/look-back/result';
import type { StartupFigures } from '../../src/editor/panels/startup-contract';
import { capitalized, plural } from '../../src/present/format';
import { phaseAdvice, phaseLabel, phaseWords } from '../../src/present/phases';
import {
  explanations,
  otherPhases,
  phaseRows,
  unfinishedWords,
  wholeTime,
} from '../../src/present/startup/sentences';
import { inGroups } from '../../src/present/startup/view';
import { Name } from '../charts/chart';
import { useChoice } from '../host';
import { Section, Table } from '../parts/layout';
import { useCapped } from '../parts/long-list';
import { Disclosure, Stack, Stacks } from './parts';

const FIRST_POOLS = 10;
/** What held a phase that is a smaller part of the start than this is shown only when asked for. */
const NOTABLE_SHARE = 0.1;

interface PoolsProps extends Pick<StartupFigures, 'ranking' | 'settled'> {
  pools: StartupFigures['pools'];
  chosen: string;
  onChoose: (pool: string) => void;
}

export function Pools({ pools, ranking, settled, chosen, onChoose }: PoolsProps) {
  const { shown, toggle } = useCapped('Pools', pools, FIRST_POOLS);
  const several = pools.length > 1;
  const row = ({ name, nodes, bar, longest }: PoolsProps['pools'][number]) => (
    <Stack
      key={name}
      bar={bar}
      note={several && longest && <p class="muted">{settled ? longest : '\u00a0'}</p>}
      chosen={several && name === chosen}
      label={
        several ? (
          <button type="button" class="step" aria-pressed={name === chosen} onClick={() => onChoose(name)}>
            <Name>{name}</Name>
            <span class="count muted">{plural(nodes, 'node')}</span>
          </button>
        ) : (
          <Name>{name}</Name>
        )
      }
    />
  );
  return (
    <Section
      title="A typical start"
      aside={several && `${settled ? 'Slowest first' : 'The order may change'}. Choose a pool to see more.`}
    >
      <Stacks bars={shown.map(({ bar }) => bar)}>
        {inGroups(shown).flatMap(([group, members]) => [
          <h3 key={` ${group}`} class="span">
            {group}
          </h3>,
          ...members.map(row),
        ])}
      </Stacks>
      {toggle}
      {ranking && <p class="footnote muted">{ranking}</p>}
    </Section>
  );
}

const uncapitalized = (text: string) => text.charAt(0).toLowerCase() + text.slice(1);

/** The sentences about one phase, each without the phase's name that it opens with. */
function findings(pool: PoolStarts, phase: PhaseSpan): string[] {
  const own = (other: PhaseSpan) => phaseLabel(other) === phaseLabel(phase);
  const { shift } = pool.trend;
  return explanations({
    ...pool,
    heldBy: pool.heldBy.filter(own),
    differences: pool.differences.filter(own),
    trend: { ...pool.trend, shift: shift && own(shift) ? shift : null },
  }).map((sentence) => capitalized(sentence.replace(`${capitalized(phaseWords(phase))}: `, '')));
}

export function Phases({ pool, caption, settled }: { pool: PoolStarts; caption: string; settled: boolean }) {
  const [toggled, setToggled] = useChoice<Record<string, boolean>>('phases', {});
  const phases = phaseRows(pool);
  const [unfinished, others] = [unfinishedWords(pool), otherPhases(pool)];
  if (phases.length === 0 && !unfinished) return null;
  const withP90 = phases.some(({ p90 }) => p90 !== null);
  const columns = ['Phase', 'Nodes', 'Median', ...(withP90 ? ['p90'] : []), 'Longest'];
  return (
    <Section title={`Phases in ${pool.name}`} aside={caption}>
      {unfinished && <p>{unfinished}</p>}
      {phases.length > 0 && (
        <Table label="Phases" columns={columns} figures>
          {phases.flatMap((phase) => {
            const key = `${pool.name} ${phaseLabel(phase)}`;
            const slowest =
              settled && pool.slowest !== null && phaseLabel(pool.slowest) === phaseLabel(phase);
            const found = settled ? findings(pool, phase) : [];
            const advised = settled && phase.slow;
            const open =
              toggled[key] ??
              (slowest || (found.length > 0 && phase.max >= NOTABLE_SHARE * (pool.seconds ?? 0)));
            return [
              <tr key={key}>
                <th scope="row">
                  <Disclosure open={open} onToggle={() => setToggled({ ...toggled, [key]: !open })}>
                    <span class="swatch">
                      <span class={`bar phase to-${phase.to}`} />
                    </span>
                    {capitalized(phaseWords(phase))}
                    {slowest && phases.length > 1 && <span class="tag">Slowest</span>}
                  </Disclosure>
                </th>
                <td>{phase.n}</td>
                <td>{wholeTime(phase.median)}</td>
                {withP90 && <td>{phase.p90 === null ? '—' : wholeTime(phase.p90)}</td>}
                <td>{wholeTime(phase.max)}</td>
              </tr>,
              open && (
                <tr key={`${key} explained`}>
                  <td class="explanation" colSpan={columns.length}>
                    {found.map((sentence) => (
                      <p>{sentence}</p>
                    ))}
                    <p class="muted">
                      From {phase.from} to {phase.to}.
                      {advised && ` To shorten it: ${uncapitalized(phaseAdvice(phase))}`}
                    </p>
                  </td>
                </tr>
              ),
            ];
          })}
        </Table>
      )}
      {others && <p class="footnote muted">{others}</p>}
    </Section>
  );
}
