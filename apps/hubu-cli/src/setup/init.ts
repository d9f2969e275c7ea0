import type { Cli } from '../frame/cli';
import { setUpStack } from './set-up-stack';

export async function init(cli: Cli): Promise<void> {
  const result = await setUpStack(cli);
  cli.out.result(result, () => {
    for (const change of result.changes) cli.out.line(change);
    cli.out.line(`Everything is set up. The MCP endpoint is ${result.mcp_url}`);
  });
}
