import * as vscode from 'vscode';
import { Back, pick, problemWith, type } from './ask';

/** An optional setting of a change. One with no `parse` is a switch. */
export interface Field<Values> {
  key: keyof Values & string;
  label: string;
  example?: string;
  /** Its only values, which are picked and not typed. */
  choices?: readonly string[];
  parse?: (text: string) => unknown;
}

/** What the user has set, as it was typed. A switch has "yes" or "no". */
export type Typed = Record<string, string>;

interface Form<Values> {
  title: string;
  /** The label of the choice that ends the form. */
  proceed: string;
  back: boolean;
  fields: Field<Values>[];
  /** Throws if the values break a rule. */
  check(values: Values): unknown;
  /** What an option comes to with these values, as it would be typed. Empty where that is not known. */
  outcome?(values: Values): (key: Field<Values>['key']) => string;
  /** Where an option's value comes from when it is not set. */
  source: string;
}

function valuesOf<Values>(initial: Values, fields: Field<Values>[], typed: Typed): Values {
  const entries = fields.flatMap(({ key, parse = (text: string) => text === 'yes' }) =>
    typed[key] ? [[key, parse(typed[key])] as const] : [],
  );
  return { ...initial, ...Object.fromEntries(entries) };
}

/**
 * One list of all the options, any of which can be set before going on. Enter alone accepts the defaults. What is set
 * goes into `typed`, so that the form can be opened again as it was.
 */
export async function fillIn<Values>(initial: Values, form: Form<Values>, typed: Typed): Promise<Values> {
  const { title, back, fields, source } = form;
  for (;;) {
    const values = valuesOf(initial, fields, typed);
    const problem = problemWith(() => form.check(values));
    const outcome = form.outcome?.(values) ?? (() => '');
    const field = await pick<Field<Values> | null>(
      [
        { label: form.proceed, problem, icon: 'check', value: null },
        ...fields.map((each) => {
          const [own, result] = [typed[each.key], outcome(each.key)];
          const description = own ? result || own : result && `${result} (${source})`;
          return { label: each.label, description, icon: own ? 'edit' : 'blank', value: each };
        }),
      ],
      { title, back, prompt: 'Go on, or choose an option to set' },
    );
    if (field === null) return values;
    const { key, parse, label, example, choices } = field;
    const unset = form.outcome?.(valuesOf(initial, fields, { ...typed, [key]: '' }))(key) ?? '';
    if (!parse) {
      typed[key] = typed[key] ? '' : unset === 'yes' ? 'no' : 'yes';
      continue;
    }
    const usual = unset ? `${unset} (${source})` : 'the default';
    const prompt = `${label}. Leave it empty for ${usual}.`;
    try {
      if (choices) {
        const listed = choices.map((value) => ({ label: value, value }));
        typed[key] = await pick([...listed, { label: `Use ${usual}`, value: '' }], {
          title,
          back: true,
          prompt: label,
        });
        continue;
      }
      typed[key] = await type({ title, back: true, prompt, value: typed[key], example }, (text) => {
        const next = valuesOf(initial, fields, { ...typed, [key]: text });
        // Two options may only make sense together, so a rule that was already broken does not block this one.
        if (problem === undefined && text !== '') form.check(next);
        return text;
      });
    } catch (error) {
      // Leaving one option's box leaves the others as they are.
      if (!(error instanceof Back || error instanceof vscode.CancellationError)) throw error;
    }
  }
}
