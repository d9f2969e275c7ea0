import { once } from 'node:events';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import { isIPv6, type AddressInfo, type Socket } from 'node:net';
import { Refusal } from '@hubu/contracts';
import type { Request, Response, Router } from 'express';
import { StartError, type BindAddress } from '../config';
import type { Logger } from '../logger';
import type { Metrics } from '../metrics';
import { Arrivals } from './arrivals';
import { leaveRoom, leaveRoomOf } from './body-room';
import { isLoopback, refuseForeignCaller } from './loopback-guard';
import { refusalForError, sendJson, type RenderRefusal } from './reply';
import { assignRequestId, requestIdOf } from './request-id';
import { Turnstile } from './turnstile';

export interface ServerOptions {
  bind: BindAddress;
  /**
   * Mounted straight on the server, which costs far less a request than an Express app. So
   * handlers get Node's own request and response, and refuse with `next(refusal)`.
   */
  router: Router;
  renderRefusal: RenderRefusal;
  logger: Logger;
  /** The address that a proxy on this machine serves the service under. */
  publicUrl?: URL;
  /** Answer clients that close their sending side first. It hides that a client has left. */
  allowHalfOpen?: boolean;
  /**
   * Picks the requests that wait their turn under load, and are refused under too much. The rest
   * pass at once, so that a flood cannot keep out what ends work or stops an agent.
   */
  bringsWork?(request: IncomingMessage): boolean;
  metrics?: Metrics;
}

export interface HttpServer {
  url: string;
  /** Like `url`, with loopback in place of an address that means every interface. */
  reachableUrl: string;
  /** Lets requests under way finish, for a few seconds at most once `work` has. */
  close(work?: Promise<unknown>): Promise<void>;
}

const MAX_HEADER_BYTES = 64 * 1024;
/** Longer than clients and proxies keep an idle connection, so they never reuse a closed one. */
const KEEP_ALIVE_MS = 75_000;
const HEADERS_TIMEOUT_MS = 60_000;
const CLOSE_GRACE_MS = 5000;
/** The status recorded for a request that got no answer, as proxies do. */
const CLIENT_LEFT = 499;
const MAX_CONNECTIONS = 32_768;

const OVERLOADED = new Refusal(
  'overloaded',
  'too many requests are waiting; this one was not run, so resend it shortly',
);

export async function listen(options: ServerOptions): Promise<HttpServer> {
  const { bind, router, logger, publicUrl, metrics, bringsWork } = options;
  const host = isIPv6(bind.host) ? `[${bind.host}]` : bind.host;
  const guarded = isLoopback(host);
  const turnstile = new Turnstile();
  const arrivals = new Arrivals();

  const server = createServer(
    {
      maxHeaderSize: MAX_HEADER_BYTES,
      keepAliveTimeout: KEEP_ALIVE_MS,
      headersTimeout: HEADERS_TIMEOUT_MS,
      // A limit on the whole would cut off a slow upload, so `Arrivals` bounds the rate instead.
      requestTimeout: 0,
    },
    (request, response) => {
      assignRequestId(request, response);
      arrivals.watch(response);
      recordWhenAnswered(request, response, options);
      response.on('close', () => leaveRoom(request));
      const fail = (reason: unknown): void => answerFailure(request, response, reason, options);
      const foreign = guarded ? refuseForeignCaller(request, publicUrl) : undefined;
      const start = (): void => {
        if (!response.destroyed) router(request as Request, response as Response, fail);
      };
      if (foreign) fail(foreign);
      else if (metrics && isScrape(request)) metrics.serve(request, response).catch(fail);
      else if (!bringsWork?.(request)) start();
      else turnstile.enter({ start, refuse: () => fail(OVERLOADED) });
    },
  );
  const sockets = new Set<Socket>();
  server.on('connection', (socket) => {
    sockets.add(socket);
    socket.once('close', () => {
      sockets.delete(socket);
      arrivals.forget(socket);
      leaveRoomOf(socket);
    });
    turnstile.noteConnection();
  });
  server.once('close', () => arrivals.stop());
  server.maxConnections = MAX_CONNECTIONS;
  Object.assign(server, { httpAllowHalfOpen: options.allowHalfOpen ?? false });

  try {
    await once(server.listen({ ...bind, backlog: MAX_CONNECTIONS }), 'listening');
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    const reason = code === 'EADDRINUSE' ? 'the port is taken' : message;
    throw new StartError(`Cannot listen on ${host}:${bind.port}: ${reason}. Choose another.`);
  }
  const url = `http://${host}:${(server.address() as AddressInfo).port}`;
  logger.info({ url }, 'listening');
  const reachableUrl = url.replace(/\/\/(0\.0\.0\.0|\[::\]):/, '//127.0.0.1:');
  return { url, reachableUrl, close: (work) => close(server, sockets, work) };
}

function answerFailure(
  request: IncomingMessage,
  response: ServerResponse,
  reason: unknown,
  { renderRefusal, logger }: ServerOptions,
): void {
  const thrown = reason && !(reason instanceof Refusal) ? reason : undefined;
  const refusal = thrown
    ? refusalForError(thrown)
    : ((reason as Refusal | undefined) ??
      new Refusal('route_not_found', 'no such route; check the method and the path'));
  const { status, body } = renderRefusal(refusal, request);

  // A line for each request of a flood would add to it. The metrics count them.
  if (refusal.code !== 'overloaded') {
    const entry = { ...describe(request), status, code: refusal.code };
    // The router throws at a malformed path, which is the caller's fault and quotes their text.
    if (thrown && status >= 500) logger.error({ ...entry, err: thrown }, 'failed');
    else logger.info(entry, 'refused');
  }

  if (response.headersSent) response.destroy();
  else sendJson(response, status, body);
}

function recordWhenAnswered(
  request: IncomingMessage,
  response: ServerResponse,
  { logger, metrics }: ServerOptions,
): void {
  const startedAt = performance.now();
  response.on('close', () => {
    const elapsedMs = performance.now() - startedAt;
    const status = response.headersSent ? response.statusCode : CLIENT_LEFT;
    const { method } = request;
    metrics?.observe({ method, route: routeOf(request) ?? 'other', status }, elapsedMs / 1000);
    if (!logger.isLevelEnabled('debug')) return;
    logger.debug({ ...describe(request), status, durationMs: Math.round(elapsedMs) }, 'answered');
  });
}

function isScrape({ method, url }: IncomingMessage): boolean {
  return method === 'GET' && url === '/metrics';
}

function describe(request: IncomingMessage): object {
  return { requestId: requestIdOf(request), method: request.method, route: routeOf(request) };
}

/** Names the route's pattern, because a path or a query can hold a secret. */
function routeOf(request: IncomingMessage): string | undefined {
  return (request as Request).route?.path.toString();
}

async function close(
  server: Server,
  sockets: ReadonlySet<Socket>,
  work: Promise<unknown> | undefined,
): Promise<void> {
  const closed = once(server.close(), 'close');
  // A busy keep-alive connection would otherwise go on bringing requests.
  server.prependListener('request', (_, response) => response.setHeader('connection', 'close'));
  const sweep = setInterval(() => {
    server.closeIdleConnections();
    // Node does not count a connection as idle before its first request.
    for (const socket of sockets) if (socket.bytesRead === 0) socket.destroy();
  }, 20);
  await work;
  const deadline = setTimeout(() => server.closeAllConnections(), CLOSE_GRACE_MS);
  await closed;
  clearInterval(sweep);
  clearTimeout(deadline);
}
