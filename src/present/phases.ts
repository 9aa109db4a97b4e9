import { MILESTONES, type Milestone, type PhaseSpan } from '../core/measure/milestones';

/** By the milestone that ends the step. */
const STEPS: Record<Exclude<Milestone, 'pending'>, { words: string; advice: string }> = {
  requested: {
    words: 'waiting for the autoscaler to decide',
    advice: "Check the autoscaler's scan interval, back-off and maximum size, or keep spare capacity.",
  },
  launched: {
    words: 'allocating the machine',
    advice: 'Try another size or zone, allow several sizes, or reserve capacity.',
  },
  booted: {
    words: 'booting the machine',
    advice: 'Try a smaller node image, or a local or faster OS disk.',
  },
  registered: {
    words: 'setting up the machine and its kubelet',
    advice: 'Shorten start-up scripts and extensions, or build their work into the node image.',
  },
  ready: {
    words: 'waiting for the network plugin',
    advice: "Check the network plugin's DaemonSet: its image pull, its init containers and the node's route.",
  },
  schedulable: {
    words: 'waiting for start-up taints and devices',
    advice: 'Check the DaemonSets that remove start-up taints or install drivers, and preload their images.',
  },
  serving: {
    words: 'pulling images and starting the first pod',
    advice: 'Use smaller images, a nearer registry or image streaming, and check init containers and probes.',
  },
};

const MACHINE_ADVICE = 'Try a newer or smaller node image, fewer start-up scripts, or another size or zone.';

/** The merged phases that have a name and a remedy of their own. */
const MERGED: Partial<Record<`${Milestone} ${Milestone}`, { words: string; advice: string }>> = {
  'pending launched': {
    words: 'deciding on and allocating the machine',
    advice: "Check the autoscaler's back-off, and try another size or zone.",
  },
  'pending booted': { words: 'deciding on, allocating and booting the machine', advice: MACHINE_ADVICE },
  'pending registered': {
    words: 'waiting for a machine to be requested and to join',
    advice: 'Keep spare capacity, and record the cluster to tell the autoscaler from the machine.',
  },
  'requested booted': {
    words: 'allocating the machine and starting its kernel',
    advice: 'Try another size or zone, reserved capacity, or a smaller node image.',
  },
  'requested registered': { words: 'allocating and booting the machine', advice: MACHINE_ADVICE },
  'requested ready': { words: 'starting the machine and readying its node', advice: MACHINE_ADVICE },
  'booted ready': {
    words: 'setting up the machine and readying its node',
    advice: "Shorten start-up scripts and extensions, and check the network plugin's DaemonSet.",
  },
  'launched registered': {
    words: 'booting and setting up the machine',
    advice: 'Try a newer or smaller node image, a faster OS disk, or fewer start-up scripts.',
  },
  'registered schedulable': {
    words: 'waiting for the network plugin and start-up taints',
    advice: 'Check the DaemonSets that a new node waits for, and preload their images.',
  },
  'registered serving': {
    words: 'readying the node and starting the first pod',
    advice: "Check the DaemonSets that a new node waits for, and the size of the pod's images.",
  },
  'ready serving': {
    words: 'scheduling and starting the first pod',
    advice: "Check start-up taints, the size of the pod's images, and its init containers and probes.",
  },
};

function describe({ from, to }: PhaseSpan): { words: string; advice: string } {
  const neighbours = MILESTONES.indexOf(to) - MILESTONES.indexOf(from) === 1;
  if (neighbours && to !== 'pending') return STEPS[to];
  return MERGED[`${from} ${to}`] ?? { words: `getting from ${from} to ${to}`, advice: MACHINE_ADVICE };
}

/** What happens in a phase, as the end of "the time went to …". */
export function phaseWords(phase: PhaseSpan): string {
  return describe(phase).words;
}

/** What to try when a phase is slow, as a sentence. */
export function phaseAdvice(phase: PhaseSpan): string {
  return describe(phase).advice;
}

const MOMENTS: Record<Milestone, string> = {
  pending: 'a pending pod',
  requested: 'the request for a machine',
  launched: "the machine's launch",
  booted: "the machine's boot",
  registered: "the node's registration",
  ready: 'a Ready node',
  schedulable: 'a usable node',
  serving: 'a Ready pod',
};

/** "From the request for a machine to a Ready node" */
export function spanWords({ from, to }: PhaseSpan): string {
  return `From ${MOMENTS[from]} to ${MOMENTS[to]}`;
}

/** "registered → ready" */
export function phaseLabel({ from, to }: PhaseSpan): string {
  return `${from} → ${to}`;
}
