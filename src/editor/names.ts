import { SCOPE_KINDS } from '../app/providers';

/** The names that package.json declares. A test holds the two equal. */

export const COMMANDS = [
  'trySandbox',
  'startSandbox',
  'stopSandbox',
  'signIn',
  ...SCOPE_KINDS.flatMap(({ command }) => command ?? []),
  'addCluster',
  'findClusters',
  'pin',
  'unpin',
  'linkContext',
  'copyReference',
  'refresh',
  'doctor',
  'create',
  'scale',
  'scaleInSteps',
  'autoscale',
  'upgrade',
  'planUpgrade',
  'update',
  'delete',
  'addSize',
  'removeSize',
  'removeMachines',
  'timeOperation',
  'attach',
  'startRecording',
  'stopRecording',
  'showPodWait',
  'showOperation',
  'cancel',
  'stopWatching',
  'resume',
  'filterHistory',
  'clearHistoryFilter',
  'showOlder',
  'showTrend',
  'showStartup',
  'showFleet',
  'openDump',
  'newScenario',
  'runScenario',
  'previewScenario',
  'benchmarkCopy',
  'compare',
  'export',
  'import',
  'cleanup',
  'prune',
  'showLog',
] as const;

export type CommandName = (typeof COMMANDS)[number];

export const VIEWS = { clusters: 'poolwatch.clusters', operations: 'poolwatch.operations' } as const;

/** What the `when` clauses of menus and welcome views may test. */
export const CONTEXT_KEYS = [
  'searched',
  'sandbox',
  'filtered',
  'older',
  'nothingToChange',
  'noHistory',
  'running',
  'recording',
  'leftovers',
] as const;

export type ContextKey = (typeof CONTEXT_KEYS)[number];

/** What a row can offer. Its `contextValue` lists them, and each menu entry asks for one. */
export const ROW_TRAITS = [
  'sandbox',
  'scope',
  'cluster',
  'pool',
  'problem',
  'create',
  'update',
  'upgradable',
  'recordable',
  'recording',
  'linkable',
  'pinnable',
  'pinned',
  'changing',
  'scale',
  'autoscale',
  'upgrade',
  'delete',
  'copy',
  'add-size',
  'remove-size',
  'remove-machines',
  'operation',
  'run',
  'trend',
  'cancel',
  'stop',
  'resume',
  'leftovers',
] as const;

export type RowTrait = (typeof ROW_TRAITS)[number];

export const SCENARIO_FILES = '**/*.poolwatch.{yaml,yml}';

export function qualified(name: CommandName | ContextKey): string {
  return `poolwatch.${name}`;
}

export function contextValueOf(traits: readonly (RowTrait | false | undefined)[]): string {
  return `:${traits.filter(Boolean).join(':')}:`;
}
