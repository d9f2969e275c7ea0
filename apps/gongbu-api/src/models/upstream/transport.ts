import type { IncomingHttpHeaders } from 'node:http';
import { Agent, type Dispatcher } from 'undici';
import type { Call } from '../call';
import { headersToSend } from './headers';

const FREE_REQUEST_TIMEOUT_MS = 15_000;
const MAX_FREE_ANSWER_BYTES = 1024 * 1024;

/** undici keeps a buffer until its answer ends, which for a stream may be an hour. */
const KEPT_BODY_BYTES = 16 * 1024;

const SENT = Buffer.alloc(0);

export interface FreeAnswer {
  status: number;
  headers: IncomingHttpHeaders;
  text: string;
}

/** The connections to model providers. It follows no redirect and resends nothing. */
export class Transport {
  private readonly billed: Agent;
  private readonly free = new Agent({ maxResponseSize: MAX_FREE_ANSWER_BYTES });

  /** A call may last any time, as long as the provider is never silent for `silenceMs`. */
  constructor(silenceMs: number) {
    this.billed = new Agent({ headersTimeout: silenceMs, bodyTimeout: silenceMs });
  }

  /** Sends the one request that can be billed, and lets go of its body. */
  send(call: Call, handler: Dispatcher.DispatchHandler): void {
    const { upstream, body } = call;
    call.body = SENT;
    const headers = headersToSend(call);
    headers['content-length'] = String(body.length);
    this.billed.dispatch(
      {
        origin: upstream.origin,
        path: basePathOf(call) + call.path,
        method: 'POST',
        headers,
        // undici takes any iterable as a body, though its types leave that out.
        body: body.length > KEPT_BODY_BYTES ? (giveUp([body]) as never) : body,
      },
      handler,
    );
  }

  /** Makes a request that is never billed. Gives nothing if no whole answer came in time. */
  async ask(call: Call, path: string, body: Buffer | string): Promise<FreeAnswer | undefined> {
    try {
      const answer = await this.free.request({
        origin: call.upstream.origin,
        path: basePathOf(call) + path,
        method: 'POST',
        headers: headersToSend(call),
        body,
        signal: AbortSignal.timeout(FREE_REQUEST_TIMEOUT_MS),
      });
      return { status: answer.statusCode, headers: answer.headers, text: await answer.body.text() };
    } catch {
      return undefined;
    }
  }

  /** Ends every call that is still under way, as if its connection had broken. */
  async cut(): Promise<void> {
    await Promise.all([this.billed.destroy(), this.free.destroy()]);
  }
}

function basePathOf({ upstream: { basePath }, visit: { dialect, version = '' } }: Call): string {
  if (!dialect.otherVersions.includes(version)) return basePath;
  return `${basePath.slice(0, -dialect.versionPath.length)}/${version}`;
}

function* giveUp(buffers: Buffer[]): Generator<Buffer> {
  yield* buffers.splice(0);
}
