import {
  appendFileSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { PoolwatchError } from '../../src/core/errors';
import { openOperationJournal } from '../../src/store/operation-journal';
import { openRunJournal } from '../../src/store/run-journal';

const OPENERS = { operations: openOperationJournal, runs: openRunJournal };
const DEAD_OWNER = 'machine.0.0';
const never = () => new Promise<never>(() => {});

/** A real journal folder for processes in simulated time, which can fill up and be strewn with bad files. */
export class Disk {
  readonly home = mkdtempSync(join(tmpdir(), 'poolwatch-soak-'));
  full = false;
  readonly warnings = [];
  private readonly planted = [];

  constructor(private readonly time) {}

  /** One process's access to both journals. */
  open() {
    const process = { dead: false, writers: new Set() };
    return {
      journal: this.storeOf('operations', process),
      runs: this.storeOf('runs', process),
      kill: (tear = false) => this.kill(process, tear),
    };
  }

  /** Puts an unfinished log that cannot be read among the operations. */
  plant(kind: 'damaged' | 'newer', draw) {
    const id = `20260105-100000-${kind}${this.planted.length}`;
    const text =
      kind === 'newer' ? '{"format":2,"header":{}}\n' : `${'\0'.repeat(Math.ceil(draw(0, 500)))}\n{}\n`;
    const folder = join(this.home, 'operations');
    mkdirSync(join(folder, 'unfinished'), { recursive: true });
    writeFileSync(join(folder, `${id}.ndjson`), text);
    writeFileSync(join(folder, 'unfinished', `${id}~${DEAD_OWNER}`), '');
    this.planted.push({ id, kind, text });
  }

  isPlanted(id) {
    return this.planted.some((file) => file.id === id);
  }

  /** Each planted file must be whole, where it belongs, and named; and no other may have been set aside. */
  violations() {
    const paths = readdirSync(this.home, { recursive: true }).filter((path) => path.includes('.ndjson'));
    const setAside = (path) => /[\\/]damaged[\\/]/.test(path);
    const strays = paths.filter(
      (path) => setAside(path) && !this.planted.some(({ id }) => path.includes(id)),
    );
    return [
      ...strays.map((path) => `${path} was set aside`),
      ...this.planted.flatMap(({ id, kind, text }) => {
        const path = paths.find((one) => one.includes(`${id}.`) && setAside(one) === (kind === 'damaged'));
        if (!path || readFileSync(join(this.home, path), 'utf8') !== text)
          return `the ${kind} log was not kept`;
        return this.warnings.some((line) => line.includes(id)) ? [] : `the ${kind} log was not named`;
      }),
    ];
  }

  remove() {
    rmSync(this.home, { recursive: true });
  }

  /** Leaves what `kill -9` does: locks that name a dead owner, and perhaps half of a last line. */
  private kill(process, tear) {
    process.dead = true;
    return this.time.outside(async () => {
      for (const { folder, id, writer } of process.writers) {
        await writer.close('unfinished');
        const lock = join(folder, 'unfinished', `${id}~`);
        renameSync(lock, lock + DEAD_OWNER);
        if (tear) appendFileSync(join(folder, `${id}.ndjson`), '{"type":"polled","at":{"proc');
      }
    });
  }

  private refuseIfFull() {
    if (this.full) throw new PoolwatchError('storage', 'The disk is full. Free some space.');
  }

  private storeOf(name, process) {
    const store = OPENERS[name](this.home, (line) => this.warnings.push(line));
    const whileAlive = (work) => (process.dead ? never() : this.time.outside(work));
    const writerOf = (id, writer) => {
      const held = { folder: join(this.home, name), id, writer };
      process.writers.add(held);
      const pending = [];
      const save = () => {
        if (!process.dead && !this.full) for (const event of pending.splice(0)) writer.append(event);
      };
      return {
        append: (event) => {
          pending.push(structuredClone(event));
          save();
        },
        flush: () =>
          whileAlive(async () => {
            save();
            this.refuseIfFull();
          }),
        close: (state) =>
          whileAlive(async () => {
            save();
            process.writers.delete(held);
            await writer.close(this.full ? 'unfinished' : state);
            this.refuseIfFull();
          }),
      };
    };
    return {
      create: (header) =>
        whileAlive(async () => {
          this.refuseIfFull();
          return writerOf(header.id, await store.create(header));
        }),
      take: (id) =>
        whileAlive(async () => {
          const taken = await store.take(id);
          return taken && { log: taken.log, writer: writerOf(id, taken.writer) };
        }),
      read: (id) => whileAlive(() => store.read(id)),
      ids: () => whileAlive(() => store.ids()),
      unfinished: () => whileAlive(() => store.unfinished()),
      async *headers(options) {
        const headers = store.headers(options);
        for (let next; !(next = await whileAlive(() => headers.next())).done;) yield next.value;
      },
      watch: () => () => {},
    };
  }
}
