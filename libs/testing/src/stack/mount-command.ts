import { createClient, unwrap } from '@hubu/client';
import { hubRoutes } from '@hubu/contracts/hub';
import type { Stack } from './start-stack';

/** Mounts a stdio server as the operator does, and rejects unless it is ready. */
export async function mountCommand(
  { hub, profile }: Stack,
  namespace: string,
  [command, ...args]: readonly string[],
): Promise<void> {
  const headers = { authorization: `Bearer ${profile.hub_credential}` };
  const { result } = await unwrap(
    createClient(hubRoutes, { baseUrl: hub.url, headers, timeoutMs: 30_000 }).callTool({
      tool: 'synapse__add_connection',
      arguments: { namespace, command, args },
      operator_token: profile.hub_operator_token,
    }),
  );
  if (!(result as { ready?: boolean }).ready)
    throw new Error(`${namespace} is not ready: ${JSON.stringify(result)}`);
}
