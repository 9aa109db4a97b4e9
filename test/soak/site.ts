import { runsOf } from '../../src/engine/runs';
import { MemoryLogStore } from '../support/memory-store';

/** A machine that runs Poolwatch against a simulation, and starts it again whenever it is stopped. */
export class Site {
  engine;
  readonly runLogs = new MemoryLogStore();

  constructor(
    readonly sim,
    readonly cloud,
  ) {
    this.engine = sim.engine;
  }

  get runs() {
    return runsOf(this.engine, this.runLogs);
  }

  async restart(downSeconds, how) {
    const { operations, clock } = this.engine;
    if (how === 'reload') {
      // The editor gives an extension five seconds to deactivate.
      const suspended = Promise.all([
        ...this.runs.running().map(({ id }) => this.runs.suspend(id)),
        ...operations.running().map(({ id }) => operations.stop(id, 'suspended')),
      ]);
      await Promise.race([suspended, this.sim.time.sleep(5)]);
    }
    clock.kill();
    this.sim.journal.killWriters();
    this.runLogs.killWriters();
    await this.sim.time.sleep(downSeconds);
    this.engine = this.sim.newEngine();
    await this.resumeAbandoned();
  }

  async resumeAbandoned() {
    const { operations } = this.engine;
    for (const { intent } of await operations.abandoned()) await operations.resume(intent.id);
    for (const { id } of await this.runs.resumable()) await this.runs.resume(id);
  }

  /** Waits until the journal has nothing unfinished, resuming what is left as a user would. */
  async settle() {
    for (let round = 0; round < 10; round++) {
      await Promise.all(
        [...this.runs.running(), ...this.engine.operations.running()].map(({ done }) => done),
      );
      if ((await this.sim.journal.unfinished()).length === 0) return true;
      await this.sim.time.sleep(30);
      await this.resumeAbandoned();
    }
    return false;
  }
}
