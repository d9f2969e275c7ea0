import { execFile } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import type { Arena } from './arena';
import type { Round } from './plan';

const WRITES = /^POST /;
/** If no write crosses the chosen link for this long, the kill comes anyway. */
const AMBUSH_MS = 300;

/** Does the harm that a round asks for, and counts what really struck. */
export class Faults {
  readonly struck = { kills: 0, dropped: 0, fullDisks: 0 };
  /** Resolves once every service runs, and can write. */
  mended: Promise<unknown> = Promise.resolve();

  constructor(private readonly arena: Arena) {}

  dropMessages({ drops }: Round): void {
    for (const { link, at } of drops) {
      void this.arena.links[link].inject(WRITES, { at }).then(() => this.struck.dropped++);
    }
  }

  /** With a file size limit of nothing, the kernel refuses all of one process's writes to files. */
  async fillDisk({ fullDisk }: Round): Promise<void> {
    if (!fullDisk) return;
    const { pid } = this.arena.stack[fullDisk.victim];
    const limit = (bytes: string): Promise<unknown> =>
      promisify(execFile)('prlimit', [`--pid=${pid}`, `--fsize=${bytes}:`]);
    await limit('0');
    await (this.mended = sleep(fullDisk.forMs).then(() => limit('unlimited')));
    this.struck.fullDisks++;
  }

  /** An answer that has left its service is still delivered, so it must hold after the kill. */
  async kill({ victim, killOn }: Round): Promise<void> {
    const { stack, links } = this.arena;
    if (killOn) {
      const answered = links[killOn].inject(WRITES, { at: 'reply', deliver: true });
      await Promise.race([answered, sleep(AMBUSH_MS)]);
    }
    await (this.mended = stack[victim].restart());
    this.struck.kills++;
  }
}
