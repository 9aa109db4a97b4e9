import type { PoolAction } from '../../core/pools/pool';
import { membersOf, type Member } from '../../app/live/members';
import { contextValueOf } from '../names';
import { dotted, iconOf, tooltipOf } from '../tooltip';
import { noteRow, problemRow, type Row } from '../row';
import { sameName } from '../../present/format';
import { CLAIM_CONDITIONS } from '../../present/timeline';
import type { PoolSource } from './pool-source';

const MOST_ROWS = 200;
const BY_NAME = new Intl.Collator('en', { numeric: true });

interface Judging {
  watched: boolean;
  /** A scale set reports each instance's state, so one that is unknown could not be read. Other pools often give none. */
  statesExpected: boolean;
}

function standingOf(
  { node, machine, claim, awaited }: Member,
  { watched, statesExpected }: Judging,
): { fine: boolean; text: string } {
  const unremarkable =
    machine?.condition === 'running' || (machine?.condition === 'unknown' && !statesExpected);
  const cloud = !unremarkable && (machine?.condition === 'unknown' ? 'state unknown' : machine?.condition);
  if (node) {
    const text = node.cordoned ? 'cordoned' : awaited === null ? 'Ready' : `waits for ${awaited}`;
    return { fine: awaited === null && !cloud, text: dotted(cloud, text, node.kubeletVersion) };
  }
  if (claim) {
    const phase = CLAIM_CONDITIONS.findLast((each) => claim.reached[each] !== undefined);
    return { fine: false, text: dotted(phase, claim.waitingFor && `waits for ${claim.waitingFor}`) };
  }
  return {
    fine: !cloud && !watched,
    text: dotted(cloud || (machine?.condition === 'running' && 'running'), watched && 'not registered'),
  };
}

function memberTooltip({ name, node, machine, claim, size }: Member, standing: string) {
  return tooltipOf(
    name,
    standing,
    {
      facts: {
        Node: node?.name,
        Size: size,
        Provisioning: machine?.provisioning,
        Power: machine?.power,
        Registered: node?.createdAt,
        'Provider ID': node?.providerId ?? machine?.providerId,
      },
    },
    {
      heading: 'NodeClaim',
      lines: CLAIM_CONDITIONS.flatMap((phase) =>
        claim?.reached[phase] ? `${phase} at ${claim.reached[phase]}` : [],
      ),
    },
  );
}

/** A pool's machines, NodeClaims and nodes, joined. In a long list those that need attention are kept. */
export async function memberRows(source: PoolSource, actions: PoolAction[], size?: string): Promise<Row[]> {
  const { members, watched, machinesError } = await membersOf(source.live, source.reading, source.pool);
  const judging = { watched, statesExpected: source.pool.orchestration !== undefined };
  const judged = members
    .filter((member) => size === undefined || sameName(member.size ?? size, size))
    .map((member) => ({ member, ...standingOf(member, judging) }));
  const shown = [...judged.filter(({ fine }) => !fine), ...judged.filter(({ fine }) => fine)].slice(
    0,
    MOST_ROWS,
  );
  const rows = shown
    .sort((a, b) => BY_NAME.compare(a.member.name, b.member.name))
    .map(({ member, fine, text }): Row => ({
      key: `member ${member.name}`,
      target: { ...source.target, machine: member.machine?.id },
      item: () => ({
        label: member.name,
        description: text,
        iconPath: fine
          ? iconOf('vm-running')
          : iconOf(
              'vm-outline',
              member.machine?.condition === 'failed' ? 'list.errorForeground' : 'list.warningForeground',
            ),
        contextValue: contextValueOf(member.machine ? actions : []),
      }),
      tooltip: () => memberTooltip(member, text),
    }));
  if (judged.length > shown.length) rows.push(noteRow(`${judged.length - shown.length} more`, 'ellipsis'));
  if (machinesError)
    return [...rows, problemRow('machines', machinesError, 'Machines cannot be listed. ', source.target)];
  return rows.length > 0 ? rows : [noteRow(watched ? 'No nodes' : 'No machines are known')];
}
