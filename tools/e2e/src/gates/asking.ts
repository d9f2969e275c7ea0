import { createClient, type Client as RouteClient } from '@hubu/client';
import { hubRoutes } from '@hubu/contracts/hub';
import { callTool } from '@hubu/testing';
import type { Client } from '@modelcontextprotocol/sdk/client/index.js';

export interface Asked {
  state: string;
  operation_handle: string;
  confirm_url: string;
  /** The end of `confirm_url`. */
  id: string;
}

/** Makes a call that must wait for a person. */
export async function ask(
  client: Client,
  tool: string,
  args: Record<string, unknown>,
): Promise<Asked> {
  const asked = await callTool<Asked>(client, tool, args);
  return { ...asked, id: asked.confirm_url.split('/confirm/')[1] ?? '' };
}

/** A spend above what the starter policy allows on its own. */
export function askToSpend(client: Client, reason: string): Promise<Asked> {
  return ask(client, 'hubu_authorize_spend', { amount: '12.345', merchant: 'Print shop', reason });
}

export function statusOf(
  client: Client,
  { operation_handle }: Asked,
): Promise<Record<string, unknown>> {
  return callTool(client, 'hubu_operation_status', { operation_handle });
}

export function hubAs(baseUrl: string, bearer: string): RouteClient<typeof hubRoutes> {
  return createClient(hubRoutes, { baseUrl, headers: { authorization: `Bearer ${bearer}` } });
}
