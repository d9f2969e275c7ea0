import type { ServerResponse } from 'node:http';
import { pipeline } from 'node:stream/promises';
import { sendJson, writeJsonHead } from '@hubu/service';
import { printAroundBytes, type Printed } from '../inline-bytes';
import { eventOf, sendEvent, sendHeartbeat } from './event-stream';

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

    const printed = answer && !this.form.batch ? printAroundBytes(answer) : undefined;
    if (printed) this.sendInPieces(printed);
    else if (response.headersSent) {
      for (const message of answers) sendEvent(response, message);
      response.end();
    } else if (answers.length === 0) response.writeHead(202).end();
    else sendJson(response, 200, this.form.batch ? answers : answers[0]);
  }

  private sendInPieces({ byteLength, pieces }: Printed): void {
    const { response } = this;
    const body = response.headersSent ? eventOf(pieces) : pieces;
    if (!response.headersSent) writeJsonHead(response, 200, byteLength);
    // A client that leaves early is no fault.
    pipeline(body, response).catch(() => undefined);
  }

  private get canStream(): boolean {
    return this.form.mayStream && !this.response.destroyed;
  }
}
