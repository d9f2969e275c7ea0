import { EventEmitter } from 'node:events';
import { firstObstacle, type Conditions, type Obstacle, type Prerequisite } from '@hubu/routing';
import type { Logger } from '@hubu/service';
import { Monitor } from './monitor';
import type { Finding } from './probes';

export type Part = keyof Conditions;

export type StoreFault = 'configuration_missing' | 'configuration_invalid' | 'state_unavailable';

export interface Probes {
  hubu(): Promise<Finding>;
  gongbu(): Promise<Finding>;
  /** Gives `null` if the operation store works. A rejection counts as `state_unavailable`. */
  store(): Promise<StoreFault | null>;
}

const PARTS: readonly Part[] = ['hubu', 'gongbu', 'store'];
const NOT_YET_PROBED: Finding = { state: 'unavailable', reason_code: null };

/** What the router knows of Hubu, Gongbu and the operation store. */
export class Availability extends EventEmitter<{ change: [before: Conditions] }> {
  private readonly monitors: Record<Part, Monitor>;
  conditions: Conditions = { hubu: 'unavailable', gongbu: 'unavailable', store: 'unavailable' };

  constructor(probes: Probes, intervalMs: number, logger: Logger) {
    super();
    const watch = (part: Part, look: () => Promise<Finding>): Monitor =>
      new Monitor(NOT_YET_PROBED, look, intervalMs, (previous, { state, reason_code }) => {
        if (previous.state === state && previous.reason_code === reason_code) return;
        logger[state === 'available' ? 'info' : 'warn']({ part, state, reason_code }, 'probed');
        const before = this.conditions;
        this.conditions = { ...before, [part]: state };
        this.emit('change', before);
      });
    this.monitors = {
      hubu: watch('hubu', probes.hubu),
      gongbu: watch('gongbu', probes.gongbu),
      store: watch('store', async () => {
        const fault = await probes.store().catch(() => 'state_unavailable');
        return { state: fault ? 'unavailable' : 'available', reason_code: fault };
      }),
    };
  }

  findingOf(part: Part): Finding {
    return this.monitors[part].latest;
  }

  /** Probes those parts now. It never rejects. */
  async probe(parts: readonly Part[] = PARTS): Promise<void> {
    await Promise.all(parts.map((part) => this.monitors[part].probe()));
  }

  /** Probes only what is not working, since the schedule backs off during an outage. */
  recheck(parts: readonly Part[] = PARTS): Promise<void> {
    return this.probe(parts.filter((part) => this.conditions[part] !== 'available'));
  }

  /** What stands in the way of `needs`. Nothing is refused on the word of an old probe. */
  async obstacleTo(
    needs: readonly Prerequisite[],
    { probe = false } = {},
  ): Promise<Obstacle | undefined> {
    if (!probe && !firstObstacle(needs, this.conditions)) return undefined;
    const parts = needs.map((need) => (need === 'gongbu_ready' ? 'gongbu' : need));
    await (probe ? this.probe(parts) : this.recheck(parts));
    return firstObstacle(needs, this.conditions);
  }

  stop(): void {
    for (const part of PARTS) this.monitors[part].stop();
  }
}
