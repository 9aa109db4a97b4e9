import { existsSync, readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { DEFAULT_SETTINGS } from '../../../src/core/settings';
import { COMMANDS, CONTEXT_KEYS, qualified, ROW_TRAITS, VIEWS } from '../../../src/editor/names';
import { SETTINGS } from '../../../src/editor/setting-schemas';

const manifest = JSON.parse(readFileSync('package.json', 'utf8'));
const { commands, menus, configuration, views, viewsWelcome, viewsContainers, walkthroughs, yamlValidation } =
  manifest.contributes;
const entries = Object.values(menus).flat();
const conditions = [...entries, ...viewsWelcome].map(({ when }) => when ?? '').join(' ');
const found = (text, pattern) => [...new Set([...text.matchAll(pattern)].map((match) => match[1]))].sort();
const settings = Object.entries(configuration.properties).map(([key, value]) => ({
  name: key.replace('poolwatch.', ''),
  ...value,
}));

describe('package.json', () => {
  it('declares the commands and views that the code has', () => {
    expect(commands.map(({ command }) => command).sort()).toEqual(COMMANDS.map(qualified).sort());
    expect(new Set(commands.map(({ category }) => category))).toEqual(new Set(['Poolwatch']));
    expect(views.poolwatch.map(({ id }) => id)).toEqual(Object.values(VIEWS));
  });

  it('links and offers only those commands', () => {
    const used = [
      ...entries.flatMap(({ command }) => command ?? []),
      ...found(JSON.stringify(manifest.contributes), /ommand:(poolwatch[\w.]+)/g),
    ];
    expect(COMMANDS.map(qualified)).toEqual(expect.arrayContaining(used));
  });

  it('tests exactly the context keys and row traits that the code sets', () => {
    expect(found(conditions, /(?<!== |\\\.)poolwatch\.(\w+)/g)).toEqual([...CONTEXT_KEYS].sort());
    const traits = found(conditions, /viewItem =~ \/:\(?([\w|-]+)\)?:\//g).flatMap((names) =>
      names.split('|'),
    );
    expect(new Set(traits)).toEqual(new Set(ROW_TRAITS));
  });

  it("describes each setting, with the engine's default", () => {
    expect(settings.map(({ name }) => name).sort()).toEqual(Object.keys(SETTINGS).sort());
    for (const { name, markdownDescription, default: value } of settings) {
      expect(markdownDescription, name).toMatch(/\.$/);
      expect(SETTINGS[name].parse(value)).toEqual(value);
    }
    const { proxy, noProxy } = DEFAULT_SETTINGS;
    expect({
      proxy,
      noProxy,
      ...Object.fromEntries(settings.map((each) => [each.name, each.default])),
    }).toMatchObject(DEFAULT_SETTINGS);
  });

  it('lets no workspace name a program, a file or a destination for tokens', () => {
    const sensitive = settings.filter(({ name }) =>
      /Path$|Endpoint$|Files$|Cloud$|kubeconfig|Identity/.test(name),
    );
    expect(sensitive).toHaveLength(9);
    for (const { name, scope } of sensitive) expect(scope, name).toBe('machine');
  });

  /** The palette's commands while these context keys are set. */
  const palette = (...keys) => {
    const holds = (clause) =>
      clause.startsWith('!') ? !keys.includes(clause.slice(11)) : keys.includes(clause.slice(10));
    const hidden = menus.commandPalette.filter(({ when }) => !when.split(' || ').some(holds));
    return COMMANDS.filter((name) => !hidden.some(({ command }) => command === qualified(name)));
  };

  it('keeps the palette to what can be done', () => {
    expect(palette('nothingToChange', 'noHistory').sort().join(' ')).toBe(
      'addCluster doctor import openDump showFleet showLog showStartup signIn startSandbox trySandbox',
    );
    expect(palette()).toContain('scale');
    expect(palette()).not.toContain('cancel');
    expect(palette().length).toBeLessThanOrEqual(20);
  });

  it('has a menu for each command that the palette never shows', () => {
    const inMenus = entries.filter((entry) => !menus.commandPalette.includes(entry));
    const never = menus.commandPalette.filter(({ when }) => when === 'false');
    expect(never.filter(({ command }) => !inMenus.some((entry) => entry.command === command))).toEqual([]);
  });

  it('names files that exist', () => {
    const paths = [
      manifest.icon,
      viewsContainers.activitybar[0].icon,
      yamlValidation[0].url,
      ...walkthroughs[0].steps.map(({ media }) => media.svg),
    ];
    expect(paths.filter((path) => !existsSync(path))).toEqual([]);
  });
});
