import { EXAMPLE_REFERENCES, PROVIDER_IDS } from '../../app/providers';
import type { ClustersFlags } from '../commands/clusters';
import type { SandboxFlags } from '../commands/sandbox';
import type { StartupFlags } from '../commands/startup';
import { count, moment, oneOf, wholeNumber } from '../../app/input';
import { command, flag, listFlag, toggle, type Declaring } from './declare';

export function declareTrying({ program, choose }: Declaring): void {
  program.commandsGroup('Try it, with no cloud account:');

  command(program, 'demo', { summary: 'time one scale-up in the sandbox', examples: ['demo'] }).action(() =>
    choose(async (context) => (await import('../commands/demo')).demo(context)),
  );

  command(program, 'sandbox', {
    summary: 'serve the simulated clouds until stopped',
    details: 'Meanwhile, commands given --sandbox share it, so that their changes carry over.',
    flags: [
      flag('--speed <N>', 'run this many times faster than life (default: 6)', wholeNumber(1)),
      flag('--seed <N>', 'draw its delays from this seed', count),
    ],
    examples: ['sandbox', 'sandbox --speed 30 --json'],
  }).action((flags: SandboxFlags) =>
    choose(async (context) => (await import('../commands/sandbox')).sandbox(context, flags)),
  );
}

export function declareLooking({ program, choose }: Declaring): void {
  program.commandsGroup('Look:');

  command(program, 'startup [CLUSTER]', {
    summary: "show where the time went in each node's start",
    details: 'It looks back with read rights alone, at the current context if no cluster is named.',
    flags: [
      flag('--pool <NAME>', 'only this pool'),
      flag(
        '--since <WHEN>',
        'nodes registered from this UTC date or time, or an age such as 7d',
        moment('start'),
      ),
      flag('--until <WHEN>', 'and before this one', moment('end')),
      listFlag('--from <FILE>', 'read what kubectl get -o json or -o yaml wrote, in place of a cluster'),
      listFlag('--out <PATH>', 'also save a report: .html, .md or .json'),
      flag('--limit <N>', 'list this many nodes, pods and waits (default: 5)', wholeNumber(1)),
    ],
    examples: [
      'startup',
      'startup prod --since 18h --until 8h',
      'startup --from dump.json --out startup.html',
    ],
  }).action((cluster: string | undefined, flags: StartupFlags) =>
    choose(async (context) => (await import('../commands/startup')).startup(context, cluster, flags)),
  );

  command(program, 'clusters', {
    summary: 'list the clusters that you can reach',
    flags: [
      flag('--provider <NAME>', `only one of ${PROVIDER_IDS.join(', ')}`, oneOf(PROVIDER_IDS)),
      flag('--scope <NAME>', 'only this subscription or project, by id or name'),
      toggle('--in-kubeconfig', 'only the cloud clusters that your kubeconfig points at'),
    ],
    examples: ['clusters', 'clusters --scope my-project', 'clusters --sandbox'],
  }).action((flags: ClustersFlags) =>
    choose(async (context) => (await import('../commands/clusters')).clusters(context, flags)),
  );

  command(program, 'pools <CLUSTER> [POOL]', {
    summary: "list a cluster's pools, or one pool's machines",
    examples: ['pools prod', ...EXAMPLE_REFERENCES.map((ref) => `pools ${ref} work --json`)],
  }).action((cluster: string, pool: string | undefined) =>
    choose(async (context) => (await import('../commands/pools')).pools(context, cluster, pool)),
  );

  command(program, 'doctor [CLUSTER]', {
    summary: 'check sign-in, reachability and rights',
    details:
      "With no cluster it checks the kubeconfig, its current context and each cloud's sign-in. It gives the fix for each problem, and exits 1 if a check failed.",
    examples: ['doctor', 'doctor prod', 'doctor workers --context kubeadm'],
  }).action((cluster: string | undefined) =>
    choose(async (context) => (await import('../commands/doctor')).doctor(context, cluster)),
  );
}
