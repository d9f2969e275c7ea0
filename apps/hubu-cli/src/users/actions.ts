import type { HubuOutput } from '@hubu/contracts/hubu';
import { allPages } from '@hubu/workflows';
import type { Cli } from '../frame/cli';
import { CliError } from '../frame/cli-error';
import { hubuOf } from '../services/clients';
import { time } from '../terminal/time';

export async function listUsers(cli: Cli): Promise<void> {
  const list = await allPages(hubuOf(cli).listUsers, 'users');
  cli.out.result(list, () =>
    cli.out.table(
      list.users,
      {
        USERNAME: (user) => user.username,
        NAME: (user) => user.display_name,
        USER: (user) => user.user_id,
        EMAIL: (user) => user.email,
        CREATED: (user) => time(user.created_at),
        SELECTED: (user) => (user.current ? 'yes' : null),
      },
      'No owners yet.',
    ),
  );
}

export async function selectUser(cli: Cli, _: object, typed: string): Promise<void> {
  const hubu = hubuOf(cli);
  const wanted = typed.trim().toLowerCase();
  // Hubu would create an owner for a username that it does not know, even a mistyped one.
  const { users } = await allPages(hubu.listUsers, 'users');
  const username = users.find((user) => [user.user_id, user.username].includes(wanted))?.username;
  if (!username) {
    throw new CliError(`No owner has the username "${typed}".`, 'See them with "hubu user list".', {
      code: 'user_not_found',
    });
  }
  printSelected(cli, await hubu.initOwner({ username }));
}

export function printSelected({ out }: Cli, user: HubuOutput<'initOwner'>): void {
  out.result(user, () =>
    out.line(`Commands now act as ${user.display_name} (${user.username}, ${user.user_id}).`),
  );
}
