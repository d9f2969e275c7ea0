import type { Cli } from '../frame/cli';
import { CliError, unlessUnavailable } from '../frame/cli-error';
import { hubOf } from '../services/clients';
import { readProfile, updateProfile } from '../services/profile';
import { time } from '../terminal/time';
import { openSession, readHubUrl, type LoginOptions } from './open-session';

export async function login(cli: Cli, options: LoginOptions, typed: string): Promise<void> {
  const url = readHubUrl(typed, options);
  const { hubu_url, hub_operator_token } = readProfile(cli.home);
  if (hubu_url || hub_operator_token) {
    throw new CliError(
      `${cli.home} is the home of a stack that you operate, and is signed in to it.`,
      'Keep this sign-in in another folder, with --home or HUBU_HOME.',
    );
  }

  const { credential, expires_at } = await openSession(url, options);
  const { member, role, hub, mcp_url } = await hubAt(cli, url.origin, credential).whoAmI({});
  updateProfile(cli.home, {
    hub_url: url.origin,
    hub_credential: credential,
    signed_in_as: member.name,
  });
  cli.out.result({ hub, member, role, mcp_url, expires_at }, () =>
    cli.out.line(
      `Signed in to "${hub.slug}" at ${url.origin} as ${member.name} (${role}), until ${time(expires_at)}.`,
    ),
  );
}

export async function logout(cli: Cli): Promise<void> {
  const { signed_in_as, hubu_url, hub_url, hub_credential } = readProfile(cli.home);
  if (signed_in_as === undefined || hubu_url || !hub_url || !hub_credential) {
    return cli.out.result({ ended: false }, () =>
      cli.out.line('"hubu login" has no session here.'),
    );
  }
  updateProfile(cli.home, {
    hub_url: undefined,
    hub_credential: undefined,
    signed_in_as: undefined,
  });

  const headers = { authorization: `Bearer ${hub_credential}` };
  const ending = hubAt(cli, hub_url, hub_credential).endSession({}, { headers });
  const ended = !((await unlessUnavailable(ending)) instanceof CliError);
  if (!ended) cli.out.warn('The hub did not answer, so there the session lasts until it expires.');
  cli.out.result({ ended }, () => cli.out.line(`Signed out of ${hub_url}.`));
}

/** That hub, whatever the environment and the profile name. */
function hubAt(cli: Cli, url: string, credential: string): ReturnType<typeof hubOf> {
  return hubOf({ ...cli, env: { UNIFIED_MCP_URL: url, HUBU_HUB_CREDENTIAL: credential } });
}
