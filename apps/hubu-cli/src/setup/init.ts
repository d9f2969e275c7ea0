import type { Cli } from '../frame/cli';
import { hubOf } from '../services/clients';
import { findSecret } from '../services/settings';
import { time } from '../terminal/time';
import { setUpStack } from './set-up-stack';

export async function init(cli: Cli, { firstLink }: { firstLink?: boolean }): Promise<void> {
  const wantsLink = firstLink && !findSecret(cli, 'hub_credential');
  const result = await setUpStack(cli);
  const link = wantsLink ? await hubOf(cli).createSignInLink({}) : undefined;
  cli.out.result({ ...result, sign_in_url: link?.url }, () => {
    for (const change of result.changes) cli.out.line(change);
    cli.out.line(`Everything is set up. The MCP endpoint is ${result.mcp_url}`);
    if (!link) return;
    cli.out.line(
      `Sign in once, until ${time(link.expires_at)}, in a browser or with "hubu login":`,
    );
    cli.out.line(link.url);
  });
}
