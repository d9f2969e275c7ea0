import type { ServerResponse } from 'node:http';
import { sendJson } from '@hubu/service';
import { sendEvent, sendHeartbeat } from './event-stream';

/**
 * The reply to one POST. It is plain JSON, which is the cheapest for both sides, and becomes an
 * event stream only if something must reach the client before the answer.
 */
export class Exchange<Caller> {
  readonly startedAt = Date.now();
  private readonly answers: object[] = [];

  constructor(
    readonly caller: Caller,
    private readonly response: ServerResponse,
    private readonly form: { batch: boolean; mayStream: boolean },
    private awaited: number,
  ) {}

  /** Gives false if the message cannot reach the client this way. */
  interject(message: object): boolean {
    if (this.canStream) sendEvent(this.response, message);
    return this.canStream;
  }

  heartbeat(): void {
    if (this.canStream) sendHeartbeat(this.response);
  }

  /** Settles one request. A cancelled one has no answer. */
  settle(answer?: object): void {
    const { response, answers } = this;
    if (answer) answers.push(answer);
    if (--this.awaited > 0) return;

    if (response.headersSent) {
      for (const message of answers) sendEvent(response, message);
      response.end();
    } else if (answers.length === 0) response.writeHead(202).end();
    else sendJson(response, 200, this.form.batch ? answers : answers[0]);
  }

  private get canStream(): boolean {
    return this.form.mayStream && !this.response.destroyed;
  }
}
