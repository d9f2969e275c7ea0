import type { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { ToolListChangedNotificationSchema } from '@modelcontextprotocol/sdk/types.js';

/** The hub's own failure, as a model reads it. Rejects if the call succeeded. */
export async function failureOf(client: Client, name: string, args: object = {}): Promise<unknown> {
  const { isError, content } = await client.callTool({ name, arguments: { ...args } });
  const [{ text }] = content as [{ text: string }];
  if (!isError) throw new Error(`${name} succeeded: ${text}`);
  return JSON.parse(text);
}

/** The names in a client's list that begin with this namespace. */
export async function mountedNames(client: Client, namespace: string): Promise<string[]> {
  const { tools } = await client.listTools();
  return tools.map(({ name }) => name).filter((name) => name.startsWith(`${namespace}__`));
}

export function nextListChange(client: Client): Promise<unknown> {
  return new Promise((resolve) => {
    client.setNotificationHandler(ToolListChangedNotificationSchema, resolve);
  });
}
