import { setTimeout as sleep } from 'node:timers/promises';
import { withFullDisk } from '@hubu/testing';
import type { Arena } from './arena';
import { MISHAPS } from './mishaps';
import { VICTIMS, type Round } from './plan';

const WRITES = /^POST /;
/** If no write crosses the chosen link for this long, the kill comes anyway. */
const AMBUSH_MS = 300;

/** Does the harm that a round asks for, and counts what really struck. */
export class Faults {
  readonly struck = { kills: 0, dropped: 0, fullDisks: 0, postgresCrashes: 0 };
  readonly mishaps = new Map<Round['mishap'], number>();
  /** Resolves once every service runs, and can write. */
  mended: Promise<unknown> = Promise.resolve();

  constructor(private readonly arena: Arena) {}

  dropMessages({ drops }: Round): void {
    for (const { link, at } of drops) {
      void this.arena.links[link].inject(WRITES, { at }).then(() => this.struck.dropped++);
    }
  }

  async fillDisk({ fullDisk }: Round): Promise<void> {
    if (!fullDisk) return;
    const { victim, forMs } = fullDisk;
    await (this.mended = withFullDisk(this.arena.stack[victim], () => sleep(forMs)));
    this.struck.fullDisks++;
  }

  async crashPostgres({ crashesPostgres }: Round): Promise<void> {
    const { postgres } = this.arena;
    if (!crashesPostgres || !postgres) return;
    await (this.mended = postgres.restart());
    this.struck.postgresCrashes++;
  }

  async causeMishap({ mishap }: Round): Promise<void> {
    if (mishap === 'none' || (mishap === 'silent database' && !this.arena.toPostgres)) return;
    await (this.mended = MISHAPS[mishap](this.arena));
    this.mishaps.set(mishap, (this.mishaps.get(mishap) ?? 0) + 1);
  }

  /** An answer that has left its service is still delivered, so it must hold after the kill. */
  async kill({ victim, killOn }: Round): Promise<void> {
    const { stack, links } = this.arena;
    if (killOn) {
      const answered = links[killOn].inject(WRITES, { at: 'reply', deliver: true });
      await Promise.race([answered, sleep(AMBUSH_MS)]);
    }
    this.requireSurvivors();
    await (this.mended = stack[victim].restart());
    this.struck.kills++;
  }

  /** The next restart would otherwise hide that a fault had made a service stop by itself. */
  requireSurvivors(): void {
    for (const name of VICTIMS) {
      try {
        process.kill(this.arena.stack[name].pid, 0);
      } catch {
        throw new Error(
          `${name} stopped by itself:\n${this.arena.stack[name].output.slice(-2000)}`,
        );
      }
    }
  }
}
