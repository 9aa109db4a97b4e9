import type { PodWaitReport, PoolWait } from '../../core/observe/pod-wait';
import { table } from '../terminal/table';
import { bold, paragraph, type Line } from '../terminal/text';
import { podWaitNotes, waitSpread } from '../../present/pod-wait';

function section(title: string, pools: PoolWait[], width: number): Line[] {
  if (pools.length === 0) return [];
  return [
    '',
    ...paragraph(bold(title), width),
    ...table(
      [
        { title: 'Pool', cell: ({ pool }) => pool },
        { title: 'Pods', cell: ({ pods }) => pods, align: 'right' },
        { title: 'Until bound', cell: ({ bound }) => waitSpread(bound) },
        { title: 'Until running', cell: ({ running }) => running && waitSpread(running) },
      ],
      pools,
      width,
    ),
  ];
}

export function drawPodWait(report: PodWaitReport, width: number): Line[] {
  const { healthy, other } = report;
  return [
    ...section('Pod wait, on pools whose registration is healthy', healthy, width),
    ...section('Pod wait, on other pools', other, width),
    ...podWaitNotes(report).flatMap((note) => paragraph(note, width)),
  ];
}
