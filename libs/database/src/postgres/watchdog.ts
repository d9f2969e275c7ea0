import type { Socket } from 'node:net';
import type { Fate } from './ask-after';

export interface WatchdogOptions {
  socket: Socket;
  silenceMs: number;
  /** How long to go on waiting while the server cannot say what became of a statement. */
  doubtMs: number;
  inquire(): Promise<Fate>;
  giveUp(reason: Error): void;
}

/** Ends a connection's wait once the server no longer works on its answer, or takes too long. */
export class Watchdog {
  private unanswered = 0;
  private limitMs = Infinity;
  private waitingSince = 0;
  private vouchedAt = 0;

  constructor(private readonly options: WatchdogOptions) {
    options.socket.setTimeout(options.silenceMs).on('timeout', () => void this.onSilence());
  }

  /** `limitMs` holds even while the server says that it is at work. */
  sent(limitMs: number): void {
    if (this.unanswered++ === 0) this.waitingSince = performance.now();
    this.limitMs = limitMs;
  }

  answered(): void {
    if (--this.unanswered > 0) this.waitingSince = performance.now();
  }

  get waitedMs(): number {
    return this.unanswered > 0 ? performance.now() - this.waitingSince : 0;
  }

  /** Gives undefined if an answer came in the meantime. */
  async inquire(): Promise<Fate | undefined> {
    const { socket, inquire } = this.options;
    const { bytesRead } = socket;
    const fate = await inquire();
    return this.unanswered > 0 && socket.bytesRead === bytesRead ? fate : undefined;
  }

  private async onSilence(): Promise<void> {
    if (this.unanswered === 0) return;
    const { socket, silenceMs, doubtMs, giveUp } = this.options;
    const fate = await this.inquire();
    if (fate === 'running') this.vouchedAt = performance.now();
    const doubtedMs = performance.now() - Math.max(this.waitingSince, this.vouchedAt);
    const isLost = fate === 'lost' || (fate === 'unknown' && doubtedMs > doubtMs);
    if (isLost || (fate && this.waitedMs > this.limitMs)) {
      giveUp(new Error(`no answer in ${Math.round(this.waitedMs / 1000)} s`));
    } else {
      socket.setTimeout(silenceMs);
    }
  }
}
