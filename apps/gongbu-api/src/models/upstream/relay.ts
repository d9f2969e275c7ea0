import type { IncomingHttpHeaders } from 'node:http';
import { isSentObject } from '@hubu/contracts';
import type { Outcome } from '@hubu/executor';
import type { Dispatcher } from 'undici';
import { readJson, Reading, type Reader } from '../apis/api';
import type { Call } from '../call';
import type { Hold } from '../receipts';
import { PROVIDER_UNREACHABLE } from '../refusals';
import { EventStream } from './event-stream';
import { passedOnHeaders, withoutKey } from './headers';
import { conclude, inDoubt, isRejection, refusalInDoubt, unbilled, type Doubt } from './verdicts';

/** Of an answer that is not a stream, or of one event. */
const MAX_HELD_BYTES = 256 * 1024 * 1024;

/** A client that reads nothing for this long is dropped, so that its call can be settled. */
const STALLED_CLIENT_MS = 60_000;

/** How much of its own timeout a client has used when it is told not to resend. */
const TIMEOUT_SHARE = 0.95;

type Controller = Dispatcher.DispatchController | undefined;

/**
 * Passes a provider's answer to the client and reads its usage on the way. It reads to the end
 * whether or not the client stays.
 */
export class Relay implements Dispatcher.DispatchHandler {
  readonly reading = new Reading();
  readonly outcome: Promise<Outcome>;
  private settle!: (outcome: Outcome) => void;
  private readonly read: Reader;
  private readonly patience: NodeJS.Timeout | undefined;
  private mayHaveArrived = false;
  private status = 0;
  private headers: IncomingHttpHeaders = {};
  private stream: EventStream | undefined;
  private readonly chunks: Buffer[] = [];
  private heldBytes = 0;

  constructor(
    private readonly call: Call,
    private readonly hold: Hold,
  ) {
    this.outcome = new Promise((resolve) => (this.settle = resolve));
    this.read = call.api.reader(this.reading, call.demand);
    this.patience = answerBeforeTimeout(call);
  }

  /** Called once a connection is open, so until then nothing has been sent. */
  onRequestStart(): void {
    this.mayHaveArrived = true;
  }

  onResponseStart(_: Controller, status: number, headers: IncomingHttpHeaders): void {
    if (status < 200) return;
    this.status = status;
    this.headers = headers;
    this.reading.requestId = headers['x-request-id'] ?? headers['request-id'];
    if (status >= 300 || !/^text\/event-stream/i.test(String(headers['content-type']))) return;

    clearTimeout(this.patience);
    const { visit, upstream } = this.call;
    this.stream = new EventStream(this.read, this.reading, (text) => withoutKey(text, upstream));
    if (visit.isOver) return;
    const own = { 'cache-control': 'no-cache', 'x-accel-buffering': 'no' };
    // Corked, the headers share a packet with events that came in the same one as theirs.
    visit.response.writeHead(status, { ...passedOnHeaders(headers), ...own }).cork();
    visit.response.flushHeaders();
    process.nextTick(() => visit.response.uncork());
  }

  onResponseData(controller: Controller, chunk: Buffer): void {
    if (this.stream) {
      this.pass(this.stream.feed(chunk), controller);
    } else {
      this.chunks.push(chunk);
      this.heldBytes += chunk.length;
    }
    if ((this.stream?.pendingBytes ?? this.heldBytes) > MAX_HELD_BYTES) {
      controller?.abort(new Error('the answer is too large'));
    }
  }

  onResponseEnd(): void {
    if (this.stream) {
      this.pass(this.stream.end(), undefined);
      this.endStream(undefined);
    } else {
      this.endWhole(Buffer.concat(this.chunks.splice(0)));
    }
  }

  onResponseError(_: Controller, error: Error & { code?: string }): void {
    const doubt = error.code?.endsWith('_TIMEOUT') ? 'timeout_unknown_outcome' : 'connection_lost';
    if (this.stream) return this.endStream(doubt);
    if (this.mayHaveArrived) return this.endInDoubt(doubt);
    this.call.visit.refuse(PROVIDER_UNREACHABLE);
    this.end(unbilled('provider_unreachable'));
  }

  private pass(text: string, controller: Controller): void {
    const { response, isOver } = this.call.visit;
    if (isOver || text === '' || response.write(text) || !controller || controller.paused) return;

    controller.pause();
    const stalled = setTimeout(() => response.destroy(), STALLED_CLIENT_MS);
    const resume = (): void => {
      clearTimeout(stalled);
      response.off('drain', resume).off('close', resume);
      controller.resume();
    };
    response.on('drain', resume).on('close', resume);
  }

  private endStream(broken: Doubt | undefined): void {
    const { call, hold, reading } = this;
    const outcome = conclude(call, hold, reading, !broken);
    const doubt = broken ?? (reading.hasFailed ? 'provider_failure' : 'usage_unknown');
    // The client needs no error of ours if it has the provider's, or the whole answer.
    const isTold = reading.hasFailed || reading.isFinal || (reading.isFinalAtEnd && !broken);
    if (!isTold) call.visit.refuse(refusalInDoubt(doubt));
    else if (!call.visit.isOver) call.visit.response.end();
    this.end(outcome ?? inDoubt(call, hold, reading, doubt));
  }

  private endWhole(bytes: Buffer): void {
    const { call, hold, reading, status } = this;
    const text = bytes.toString();
    const message = readJson(text);
    const headers = passedOnHeaders(this.headers);
    if (status >= 300) {
      if (!isRejection(status, isSentObject(message?.['error']))) {
        return this.endInDoubt('provider_failure');
      }
      call.visit.reply(status, headers, withoutKey(text, call.upstream));
      return this.end(unbilled('provider_rejected'));
    }

    if (!message) return this.endInDoubt('usage_unknown');
    this.read(message);
    // An answer that came whole has no more to say, whether or not it tells why it stopped.
    reading.isFinalAtEnd = true;
    call.visit.reply(status, headers, reading.hasFailed ? withoutKey(text, call.upstream) : bytes);
    this.end(conclude(call, hold, reading, true) ?? inDoubt(call, hold, reading, 'usage_unknown'));
  }

  private endInDoubt(doubt: Doubt): void {
    this.call.visit.refuse(refusalInDoubt(doubt));
    this.end(inDoubt(this.call, this.hold, this.reading, doubt));
  }

  private end(outcome: Outcome): void {
    clearTimeout(this.patience);
    this.settle(outcome);
  }
}

/**
 * An SDK resends a call when its own timeout passes, and no header can stop that. One that says when
 * that will be gets an answer just before, while the call goes on.
 */
function answerBeforeTimeout({ visit }: Call): NodeJS.Timeout | undefined {
  const { headers } = visit.request;
  const seconds = Number(headers['x-stainless-timeout'] ?? headers['x-server-timeout']);
  if (!(seconds > 0 && seconds < 86_400)) return undefined;
  const leftMs = visit.arrivedAt + seconds * 1000 * TIMEOUT_SHARE - Date.now();
  return setTimeout(() => visit.refuse(refusalInDoubt('still_running')), Math.max(leftMs, 0));
}
