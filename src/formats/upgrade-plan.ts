import {
  leftAlone,
  orderTable,
  UPGRADE_METHOD,
  upgradeRemarks,
  upgradeTitle,
  type ForecastUpgrade,
} from '../present/cluster-upgrade';
import { choicesTable, forecastSentence } from '../present/forecast';
import { surgeLines } from '../present/plan';
import { list, section, table, text } from './markdown';

/** A cluster's upgrade as a page for a change request. */
export function upgradePlanMarkdown(upgrade: ForecastUpgrade, checkedAt: string): string {
  const { cluster, sandbox, plans, forecast } = upgrade;
  const blocks = [
    `# ${text(upgradeTitle(upgrade))}`,
    list([
      `Cluster: ${cluster.ref}${sandbox ? ' (sandbox: simulated, not real)' : ''}`,
      `Control plane: ${cluster.version ?? 'unknown'}, which this plan does not change`,
      ...surgeLines(plans[0]?.change),
      `Checked at ${checkedAt}`,
      ...(plans.length > 0 ? [forecastSentence(forecast)] : []),
    ]),
    ...(plans.length > 0 ? section('Order', table(orderTable(upgrade)), UPGRADE_METHOD) : []),
    ...(plans.length > 0
      ? section('Findings', list(upgradeRemarks(upgrade)) ?? 'The pre-flight found nothing.')
      : []),
    ...plans.flatMap(({ change, choices }) =>
      section(`Surge for ${change.pool ?? ''}`, choices.length > 1 ? table(choicesTable(choices)) : null),
    ),
    ...section('Left alone', list(leftAlone(upgrade))),
  ];
  return `${blocks.filter((block) => block !== null).join('\n\n')}\n`;
}
