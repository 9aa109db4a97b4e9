import { invalid } from '../../app/errors';
import {
  autoscalerRefusal,
  checked,
  checkSteps,
  machinesOf,
  presentCount,
  scalingOf,
  smallestStep,
  type PoolAtHand,
} from '../../app/drafts';
import { boundsText } from '../../present/new-pool';
import { countPrompt } from '../../present/questions';
import type { App } from '../app';
import { confirm } from '../input/ask';
import { askSize, chooseSize, readPool } from '../input/places';
import { Steps } from '../input/steps';
import { bounds, duration, wholeNumber } from '../../app/input';
import type { Target } from '../target';
import { dotted } from '../tooltip';
import { perform } from './perform';

const subjectOf = ({ pool }: PoolAtHand, size?: string) =>
  size === undefined ? pool.name : `${pool.name} (${size})`;

export function scale(app: App, target: Target, inSteps = false): Promise<void> {
  return Steps.run(async (steps) => {
    const atHand = await readPool(steps, app, target, 'Scale', 'scale');
    const size = await chooseSize(steps, atHand, target, 'Scale');
    const subject = subjectOf(atHand, size);
    const refusal = autoscalerRefusal(atHand, size);
    if (refusal !== null) {
      // The count belongs to an autoscaler, whose bounds are offered instead.
      const question = { title: `Change the autoscaling bounds of ${subject}`, details: [refusal] };
      await steps.once(() => confirm(question, 'Change Bounds…'));
      return askBounds(steps, app, atHand, size);
    }

    const { pool, context } = atHand;
    const title = `Scale ${subject} in ${context.cluster.name}`;
    const present = await steps.read(`Reading ${pool.name}`, (signal) => presentCount(atHand, size, signal));
    const change = await steps.type(
      {
        title,
        step: inSteps ? [1, 3] : undefined,
        prompt: countPrompt(pool, { asked: scalingOf(atHand, size).count, present }),
        example: 'Node count',
      },
      (text) => checked(atHand, { action: 'scale', pool: pool.name, count: wholeNumber(0)(text), size }),
    );
    if (!inSteps) return perform(app, atHand, change);

    const step = await steps.type(
      {
        title,
        step: [2, 3],
        prompt: 'How many nodes at a time?',
        value: String(smallestStep(atHand, change)),
      },
      (text) => {
        const nodes = wholeNumber(1)(text);
        checkSteps(atHand, change, nodes);
        return nodes;
      },
    );
    const pauseSeconds = await steps.type(
      { title, step: [3, 3], prompt: 'How long a pause between steps?', value: '30s' },
      (text) => duration(text, 'The pause'),
    );
    await steps.submit(() => perform(app, atHand, change, { step, pauseSeconds }));
  });
}

async function askBounds(
  steps: Steps,
  app: App,
  atHand: PoolAtHand,
  size: string | undefined,
): Promise<void> {
  const { pool, context } = atHand;
  const now = scalingOf(atHand, size).bounds;
  const verb = pool.limits && !pool.autoscale ? 'Limit' : 'Autoscale';
  const change = await steps.type(
    {
      title: `${verb} ${subjectOf(atHand, size)} in ${context.cluster.name}`,
      prompt: `The least and the most nodes in total${now && !pool.limits ? ', or "off" to stop autoscaling' : ''}.`,
      value: now ? boundsText(now) : '',
      example: '1-10',
    },
    (text) => {
      const wanted = /^off$/i.test(text) ? null : bounds(text);
      if (wanted?.min === now?.min && wanted?.max === now?.max)
        throw invalid('That is how it is now. Give other bounds.');
      return checked(atHand, { action: 'autoscale', pool: pool.name, bounds: wanted, size });
    },
  );
  await perform(app, atHand, change);
}

export function autoscale(app: App, target: Target): Promise<void> {
  const title = 'Set the minimum and maximum';
  return Steps.run(async (steps) => {
    const atHand = await readPool(steps, app, target, title, 'autoscale');
    await askBounds(steps, app, atHand, await chooseSize(steps, atHand, target, title));
  });
}

export function addSize(app: App, target: Target): Promise<void> {
  return Steps.run(async (steps) => {
    const atHand = await readPool(steps, app, target, 'Add a size', 'add-size');
    const { name } = atHand.pool;
    const title = `Add a size to ${name}`;
    const adding = (size: string, count = 0) =>
      checked(atHand, { action: 'add-size', pool: name, size, count });
    const size = await askSize(steps, atHand, { title, step: [1, 2] }, adding);
    const change = await steps.type(
      { title, step: [2, 2], prompt: `How many ${size} nodes?`, value: '1' },
      (text) => adding(size, wholeNumber(0)(text)),
    );
    await steps.submit(() => perform(app, atHand, change));
  });
}

export function removeSize(app: App, target: Target): Promise<void> {
  return Steps.run(async (steps) => {
    const atHand = await readPool(steps, app, target, 'Remove a size', 'remove-size');
    const { name, groups } = atHand.pool;
    const size = (await chooseSize(steps, atHand, target, `Remove a size from ${name}`)) ?? groups[0]?.size;
    await perform(app, atHand, { action: 'remove-size', pool: name, size: size ?? '' });
  });
}

export function removeMachines(app: App, target: Target): Promise<void> {
  return Steps.run(async (steps) => {
    const atHand = await readPool(steps, app, target, 'Remove machines', 'remove-machines');
    const { name: pool } = atHand.pool;
    const found = await steps.read(`Listing the machines of ${pool}`, (signal) => machinesOf(atHand, signal));
    const removing = (machines: string[]) => checked(atHand, { action: 'remove-machines', pool, machines });
    const machines = await steps.pickMany(
      found.map(({ id, name, size, condition }) => ({
        label: name,
        description: dotted(size, condition !== 'unknown' && condition),
        picked: id === target.machine,
        value: id,
      })),
      {
        title: `Remove machines from ${pool}`,
        prompt: 'Choose the machines to drain and delete',
        whenEmpty: `${pool} has no machines.`,
        check: (chosen) => chosen.length > 0 && removing(chosen),
      },
    );
    if (machines.length > 0) await perform(app, atHand, removing(machines));
  });
}
