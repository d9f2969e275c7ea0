import { randomUUID } from 'node:crypto';
import { Pool } from 'undici';

const REVISION = '2025-11-25';

/** Whatever closes the connections when it ends. */
interface Run {
  atEnd(stop: () => unknown): void;
}

export interface McpAddress {
  mcp_url: string;
  mcp_token: string;
}

/** Each call has an identity of its own. Rejects if the tool fails. */
export type CallTool = (name: string, args: object) => Promise<Record<string, unknown>>;

export interface LightSession {
  /** What each of its requests carries. */
  headers: Readonly<Record<string, string>>;
  /** The JSON of the answer, unparsed. */
  ask(method: string, params?: object): Promise<string>;
  /** Gives the structured result, or else the whole one. */
  call: CallTool;
  /** Opens the stream for notifications, and leaves it open. */
  listen(): Promise<void>;
}

/**
 * Gives a way to open sessions whose calls go as plain requests. The SDK's own work for each would
 * otherwise count against the server, with which it shares the machine.
 */
export function lightSessions(run: Run, address: McpAddress): () => Promise<LightSession> {
  const { origin, pathname: path } = new URL(address.mcp_url);
  const pool = new Pool(origin);
  run.atEnd(() => pool.destroy());

  return async () => {
    const headers: Record<string, string> = {
      authorization: `Bearer ${address.mcp_token}`,
      accept: 'application/json, text/event-stream',
      'content-type': 'application/json',
      'mcp-protocol-version': REVISION,
    };
    async function post(message: object): Promise<string> {
      const body = JSON.stringify({ jsonrpc: '2.0', ...message });
      const response = await pool.request({ method: 'POST', path, headers, body });
      const text = await response.body.text();
      if (response.statusCode >= 300) throw new Error(`${origin} refused a message: ${text}`);
      headers['mcp-session-id'] ??= String(response.headers['mcp-session-id']);
      // An answer may come as an event stream, whose last event is the result.
      return text.startsWith('{') ? text : text.slice(text.lastIndexOf('\ndata:') + 6);
    }

    const session: LightSession = {
      headers,
      ask: (method, params) => post({ id: randomUUID(), method, params }),
      async call(name, args) {
        const params = { name, arguments: args, _meta: { callId: randomUUID() } };
        const json = await session.ask('tools/call', params);
        const { result } = JSON.parse(json);
        if (!result || result.isError) throw new Error(`${name} failed: ${json}`);
        return result.structuredContent ?? result;
      },
      async listen() {
        const { statusCode, body } = await pool.request({ method: 'GET', path, headers });
        if (statusCode !== 200) throw new Error(`${origin} refused a stream: ${await body.text()}`);
        body.on('error', () => undefined).resume();
      },
    };
    const clientInfo = { name: 'bench', version: '1.0.0' };
    await session.ask('initialize', { protocolVersion: REVISION, capabilities: {}, clientInfo });
    await post({ method: 'notifications/initialized' });
    return session;
  };
}

export async function connectLightMcp(run: Run, address: McpAddress): Promise<CallTool> {
  return (await lightSessions(run, address)()).call;
}
