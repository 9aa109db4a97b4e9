import * as vscode from 'vscode';
import { hasKind } from '../../app/errors';
import { notify } from '../notify';
import {
  Back,
  pick,
  pickMany,
  type,
  waiting,
  type Choice,
  type PickOptions,
  type Question,
  type TypeOptions,
} from './ask';

/**
 * A command's questions. Going back runs the command again from its start: the earlier questions and reads give
 * their results at once, and each later question opens on the answer that it had.
 */
export class Steps {
  private readonly results: { value: unknown; asked: boolean }[] = [];
  private readonly memories = new Map<string, { text?: string }>();
  private position = 0;

  /** Whatever `questions` does before its last question must go through these steps, or be harmless to repeat. */
  static async run<T>(questions: (steps: Steps) => Promise<T>): Promise<T> {
    const steps = new Steps();
    for (;;) {
      try {
        return await questions(steps);
      } catch (error) {
        if (!(error instanceof Back)) throw error;
        steps.results.length = steps.results.findLastIndex(({ asked }) => asked);
        steps.position = 0;
      }
    }
  }

  pick<T>(choices: Choice<T>[] | (() => Promise<Choice<T>[]>), options: PickOptions<T>): Promise<T> {
    return this.ask((back) =>
      pick(Array.isArray(choices) ? choices : choices(), {
        ...options,
        back,
        memory: this.memoryOf(options),
      }),
    );
  }

  pickMany<T>(choices: Choice<T>[], options: Parameters<typeof pickMany<T>>[1]): Promise<T[]> {
    return this.ask((back) => pickMany(choices, { ...options, back }));
  }

  type<T>(options: TypeOptions, parse: (text: string) => T): Promise<T> {
    return this.ask((back) => type({ ...options, back, memory: this.memoryOf(options) }, parse));
  }

  /** Any other kind of question. It is told whether there is one to go back to. */
  ask<T>(question: (back: boolean) => Promise<T>): Promise<T> {
    return this.next(() => question(this.canGoBack), true);
  }

  /** Done once, and again only after an earlier answer has changed. */
  once<T>(work: () => Promise<T>): Promise<T> {
    return this.next(work, false);
  }

  read<T>(title: string, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    return this.once(() => waiting(title, work));
  }

  /** Acts on the answers. If that is refused, or its confirmation declined, they are not lost. */
  async submit<T>(act: () => Promise<T>): Promise<T> {
    try {
      return await act();
    } catch (error) {
      const refused = hasKind(error, 'invalid', 'not-found');
      if (!this.canGoBack || !(refused || error instanceof vscode.CancellationError)) throw error;
      if (refused) notify('Error', error.message);
      throw new Back();
    }
  }

  private get canGoBack(): boolean {
    return this.results.some(({ asked }) => asked);
  }

  private memoryOf({ title, prompt }: Question): { text?: string } {
    const key = `${title} ${prompt}`;
    const memory = this.memories.get(key) ?? {};
    this.memories.set(key, memory);
    return memory;
  }

  private async next<T>(work: () => Promise<T>, asked: boolean): Promise<T> {
    const result = this.results[this.position] ?? { value: await work(), asked };
    this.results[this.position++] = result;
    return result.value as T;
  }
}
