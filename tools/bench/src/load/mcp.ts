import { randomUUID } from 'node:crypto';
import { connectMcp, type AddedAgent } from '@hubu/testing';
import { Pool } from 'undici';
import type { Run } from '../figure';

/** Each call has an identity of its own. Rejects if the tool fails. */
export type CallTool = (name: string, args: object) => Promise<Record<string, unknown>>;

/**
 * The SDK opens the session, but calls go as plain requests: its own work for each would otherwise
 * count against the router, when the HTTP side of a comparison has a light client too.
 */
export async function connectLightMcp(
  run: Run,
  agent: Pick<AddedAgent, 'mcp_url' | 'mcp_token'>,
): Promise<CallTool> {
  const client = await connectMcp(agent);
  run.atEnd(() => client.close());
  const { origin, pathname: path } = new URL(agent.mcp_url);
  const pool = new Pool(origin);
  run.atEnd(() => pool.destroy());
  const headers = {
    authorization: `Bearer ${agent.mcp_token}`,
    accept: 'application/json, text/event-stream',
    'content-type': 'application/json',
    'mcp-session-id': client.transport?.sessionId,
  };

  return async (name, args) => {
    const id = randomUUID();
    const params = { name, arguments: args, _meta: { callId: id } };
    const body = JSON.stringify({ jsonrpc: '2.0', id, method: 'tools/call', params });
    const text = await (await pool.request({ method: 'POST', path, headers, body })).body.text();
    // A slow call is answered as an event stream, whose last event is the result.
    const json = text.startsWith('{') ? text : text.slice(text.lastIndexOf('\ndata:') + 6);
    const { result } = JSON.parse(json);
    if (!result || result.isError) throw new Error(`${name} failed: ${text}`);
    return result.structuredContent;
  };
}
