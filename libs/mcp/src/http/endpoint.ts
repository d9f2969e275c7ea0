import type { IncomingMessage, ServerResponse } from 'node:http';
import { edgeStatus, Refusal, validate } from '@hubu/contracts';
import { sendJson, type Logger } from '@hubu/service';
import {
  ErrorCode,
  InitializeRequestSchema,
  SUPPORTED_PROTOCOL_VERSIONS,
} from '@modelcontextprotocol/sdk/types.js';
import { createProtocol } from '../protocol';
import type { ToolServer } from '../tool-server';
import { acceptsStream, readMessages, type Posted } from './read-messages';
import { Session } from './session';
import { SessionTable, type SessionLimits } from './session-table';

const HEARTBEAT_MS = 20_000;

/**
 * Each refusal's HTTP status and JSON-RPC code. A client that tries revision 2026-07-28 first takes
 * a 400 with none of that revision's codes as the sign to fall back to `initialize`.
 */
const FAULTS: Record<string, [status: number, code: number]> = {
  parse_error: [400, ErrorCode.ParseError],
  session_required: [400, -32000],
  unsupported_revision: [400, -32000],
  session_not_found: [404, -32001],
  method_not_allowed: [405, -32000],
  not_acceptable: [406, -32000],
  overloaded: [503, -32000],
};

export interface McpEndpointOptions<Caller> {
  tools: ToolServer<Caller>;
  /** Identifies the credential that a caller presented. A session answers to that one alone. */
  credentialOf(caller: Caller): string;
  limits: SessionLimits;
  logger: Logger;
}

/** Streamable HTTP with sessions, for requests that the service has already authenticated. */
export class McpEndpoint<Caller> {
  private readonly sessions: SessionTable<Caller>;
  private readonly sweeper: NodeJS.Timeout;

  constructor(private readonly options: McpEndpointOptions<Caller>) {
    const { limits } = options;
    this.sessions = new SessionTable(limits);
    const pauseMs = Math.min(HEARTBEAT_MS, limits.idleMs);
    this.sweeper = setInterval(() => this.sessions.sweep(), pauseMs).unref();
  }

  async handle(request: IncomingMessage, response: ServerResponse, caller: Caller): Promise<void> {
    const refusal = await this.serve(request, response, caller);
    if (!refusal) return;
    const [status, code] = FAULTS[refusal.code] ?? [
      edgeStatus[refusal.code as keyof typeof edgeStatus],
      ErrorCode.InvalidRequest,
    ];
    if (status === 405) response.setHeader('allow', 'GET, POST, DELETE');
    const error = { code, message: refusal.message };
    sendJson(response, status, { jsonrpc: '2.0', id: null, error });
  }

  /** The credentials that have a session open. */
  credentials(): string[] {
    return this.sessions.credentials();
  }

  /** Tells the sessions of those credentials, or all of them, to list the tools again. */
  announceToolsChange(credentials?: readonly string[]): void {
    for (const session of this.sessions.of(credentials)) session.announceToolsChange();
  }

  endSessions(credentials: readonly string[]): void {
    for (const session of this.sessions.of(credentials)) this.sessions.end(session);
  }

  /** Ends the streams that would keep the HTTP server from closing. Calls under way go on. */
  drain(): void {
    clearInterval(this.sweeper);
    for (const session of this.sessions.of()) session.stopListening();
  }

  private async serve(
    request: IncomingMessage,
    response: ServerResponse,
    caller: Caller,
  ): Promise<Refusal | undefined> {
    const { method } = request;
    if (method !== 'POST' && method !== 'GET' && method !== 'DELETE') {
      return new Refusal('method_not_allowed', 'use POST, GET or DELETE');
    }
    const posted = method === 'POST' ? await readMessages(request) : undefined;
    if (posted instanceof Refusal) return posted;

    const opens = posted?.messages.some((sent) => 'method' in sent && sent.method === 'initialize');
    const session = posted && opens ? await this.open(posted, caller) : this.find(request, caller);
    if (session instanceof Refusal) return session;
    if (opens) response.setHeader('mcp-session-id', session.sessionId);
    if (posted) return session.receive(posted, caller, response);

    if (method === 'DELETE') {
      this.sessions.end(session);
      response.writeHead(204).end();
    } else if (acceptsStream(request)) session.listen(response);
    else return new Refusal('not_acceptable', 'Accept: must allow text/event-stream');
    return undefined;
  }

  private async open(posted: Posted, caller: Caller): Promise<Session<Caller> | Refusal> {
    if (posted.batch || posted.requestIds.length === 0) {
      return new Refusal('invalid_request', 'send initialize alone, as a request with an id');
    }
    const checked = validate(InitializeRequestSchema, posted.messages[0], 'invalid_request');
    if (checked instanceof Refusal) return checked;

    const { tools, credentialOf, logger } = this.options;
    const experimental = await tools.experimental?.(caller);
    const session = new Session<Caller>(credentialOf(caller));
    const callerOf = session.callerOf.bind(session);
    await createProtocol({ tools, experimental, callerOf, logger }).connect(session);
    return this.sessions.add(session)
      ? session
      : new Refusal('overloaded', 'too many sessions are open; close one, then connect again');
  }

  private find({ headers }: IncomingMessage, caller: Caller): Session<Caller> | Refusal {
    const { 'mcp-session-id': id, 'mcp-protocol-version': revision } = headers;
    if (typeof id !== 'string') {
      return new Refusal('session_required', 'Mcp-Session-Id: is required; send initialize first');
    }
    if (typeof revision === 'string' && !SUPPORTED_PROTOCOL_VERSIONS.includes(revision)) {
      const known = SUPPORTED_PROTOCOL_VERSIONS.join(', ');
      return new Refusal('unsupported_revision', `MCP-Protocol-Version: must be one of ${known}`);
    }
    return (
      this.sessions.find(id, this.options.credentialOf(caller)) ??
      new Refusal('session_not_found', 'the session has ended; send initialize for a new one')
    );
  }
}
