import { Legend, Name, Point, Row } from '../charts/chart';
import { LongList, useCapped } from '../parts/long-list';
import { formatDuration } from '../../src/present/format';
import { stretchText, type Timeline } from '../../src/present/timeline';
import { StretchBars, stretchLegend, type Now } from '../charts/stretches';

const FIRST_ROWS = 12;
const ROW_HEIGHT = 24;

interface TimelineRowProps {
  timeline: Timeline;
  now: Now;
  place: { index: number; of: number };
}

function TimelineRow({ timeline: { name, stage, stretches, end, notes }, now, place }: TimelineRowProps) {
  const [reason, ...details] = notes;
  return (
    <Row
      place={place}
      label={<Name>{name}</Name>}
      value={<>{end ? formatDuration(end.at) : <span class="muted">{stage}</span>}</>}
      description={[...stretches.map(stretchText), `Now: ${stage}`].join('. ')}
      note={
        reason && (
          <>
            <p>{reason}</p>
            {details.map((detail) => (
              <p class="detail">{detail}</p>
            ))}
          </>
        )
      }
    >
      <StretchBars stretches={stretches} now={now} />
      {end && <Point kind={end.as} at={end.at} />}
    </Row>
  );
}

interface WaterfallProps {
  what: 'Nodes' | 'NodeClaims';
  timelines: readonly Timeline[];
  now: Now;
}

export function Waterfall({ what, timelines, now }: WaterfallProps) {
  const { shown, toggle } = useCapped(what, timelines, FIRST_ROWS);
  const ends = new Set(shown.map(({ end }) => end?.as));
  return (
    <>
      <LongList
        label={`${what}, slowest first`}
        items={shown}
        rowHeight={ROW_HEIGHT}
        row={(timeline, index) => (
          <TimelineRow timeline={timeline} now={now} place={{ index, of: timelines.length }} />
        )}
      />
      <Legend
        entries={[
          ...stretchLegend(shown.flatMap(({ stretches }) => stretches)),
          ends.has('ready') && ['point ready', what === 'Nodes' ? 'Schedulable' : 'Ready'],
          ends.has('gone') && ['point gone', 'Removed or replaced'],
        ]}
      />
      {toggle}
    </>
  );
}
