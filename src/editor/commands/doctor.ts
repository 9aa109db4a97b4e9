import { setTimeout as delay } from 'node:timers/promises';
import wrap from 'wrap-ansi';
import { runDoctor, type DoctorReport } from '../../app/doctor';
import { isSandbox } from '../../app/engines';
import { shortName } from '../../present/format';
import type { App } from '../app';
import { knownClusters } from '../clusters/known';
import { pick, type Choice } from '../input/ask';
import { user } from '../input/user';
import type { Target } from '../target';
import { dotted } from '../tooltip';

const MARKS = { ok: '✓ ok     ', warning: '! warning', failed: '✗ failed ' };
const INDENT = ' '.repeat(MARKS.ok.length + 2);
const COLUMNS = 80;
/** Doctor is for when listing does not work, so it waits for no list longer than this. */
const LISTING_MS = 1500;
const VARIABLE = /\b[A-Z]+(_[A-Z]+)+\b|KUBECONFIG/;

async function subjects(app: App): Promise<Choice<Target>[]> {
  const found = new Map<string, Choice<Target>>();
  const listing = knownClusters(app).then((lists) =>
    Promise.allSettled(
      lists.map(async (list) => {
        for (const { engine, ref } of await list) {
          const sandbox = isSandbox(engine);
          const description = dotted(sandbox && 'sandbox', ref);
          const icon = sandbox ? 'beaker' : 'cloud';
          found.set(description, {
            label: shortName(ref),
            description,
            icon,
            value: { cluster: ref, sandbox },
          });
        }
      }),
    ),
  );
  await Promise.race([listing, delay(LISTING_MS)]);
  return [
    { label: 'All my sign-ins', description: 'the kubeconfig and each cloud', icon: 'key', value: {} },
    ...[...found.values()].sort((a, b) => a.label.localeCompare(b.label)),
  ];
}

function linesOf({ cluster, ok, checks }: DoctorReport, sandbox: boolean): string[] {
  const hanging = (lead: string, text: string) =>
    wrap(text, COLUMNS - INDENT.length)
      .split('\n')
      .map((line, index) => `${index === 0 ? lead : INDENT}${line}`);
  return [
    `${cluster === null ? 'Your sign-ins' : `Access to ${cluster}`}${sandbox ? ' (sandbox)' : ''}`,
    ok ? 'No check failed.' : 'Some checks failed. Each says what to do.',
    '',
    ...checks.flatMap(({ status, name, detail, fix }) => [
      ...hanging(`${MARKS[status]}  `, `${name}: ${detail}`),
      ...(fix ? hanging(INDENT, `Fix: ${fix}`) : []),
    ]),
    ...(checks.some(({ fix }) => VARIABLE.test(fix ?? ''))
      ? ['', 'After changing an environment variable, restart the editor.']
      : []),
  ];
}

export async function doctor(app: App, target: Target): Promise<void> {
  const { cluster, sandbox = false } =
    target.cluster !== undefined || target.signIns
      ? target
      : await pick(subjects(app), {
          title: 'Check access',
          prompt: "Choose what to check, or type a cluster's name, reference or resource ID",
          typed: (text) => ({ label: text, icon: 'edit', value: { cluster: text } }),
        });
  const report = await runDoctor(await app.engines.of(sandbox), { cluster }, user);
  const title = report.cluster === null ? 'Sign-ins' : `Access to ${shortName(report.cluster)}`;
  await app.documents.show(title, linesOf(report, sandbox));
}
