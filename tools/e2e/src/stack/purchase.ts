import type { Client } from '@modelcontextprotocol/sdk/client/index.js';
import type { CallToolResult } from '@modelcontextprotocol/sdk/types.js';
import type { ExecutionTarget } from '@hubu/contracts/gongbu';
import { callTool } from '@hubu/testing';

/** Buys one `1k` image as an agent would: find the target, then submit. */
export async function buyImage(
  client: Client,
  prompt: string,
  from = 'sandbox',
): Promise<CallToolResult> {
  const { targets } = await callTool<{ targets: ExecutionTarget[] }>(
    client,
    'gongbu_list_execution_targets',
  );
  const execution = {
    schema_version: 2,
    target_id: targets.find(({ provider }) => provider === from)?.target_id,
    input: { prompt, image_size: '1k' },
    input_schema_version: 1,
  };
  return (await client.callTool({
    name: 'hubu_submit_governed_execution',
    arguments: {
      authorization: { reason: `Draw ${prompt}` },
      execution,
    },
  })) as CallToolResult;
}
