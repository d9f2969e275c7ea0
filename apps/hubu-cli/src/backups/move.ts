import { MOVE_TARGET_VARIABLE } from '@hubu/service';
import type { Service } from '@hubu/stack';
import { commandFor, type Cli } from '../frame/cli';
import { maintain, servicesWithData, whileStopped } from './maintain';
import { databaseFor, rememberDatabase } from './postgres';

/** Nothing is lost in a move, so nothing is frozen. The stack changes over only once all is copied. */
export async function moveToPostgres(
  cli: Cli,
  { prefix }: { prefix: string },
  serverUrl: string,
): Promise<void> {
  const { home, out } = cli;
  const services = servicesWithData(home);
  await whileStopped(home, async () => {
    const moved = new Map<Service, string>();
    for (const service of services) {
      const url = await databaseFor(service, serverUrl, prefix);
      await maintain(cli, service, ['move'], { [MOVE_TARGET_VARIABLE]: url });
      moved.set(service, url);
    }
    for (const [service, url] of moved) rememberDatabase(home, service, url);
  });
  out.result({ services: services.map(({ app }) => app) }, () => {
    out.line(
      `Moved to PostgreSQL. Start with "${commandFor(cli, 'up')}", and check with "${commandFor(cli, 'ledger verify')}".`,
    );
    out.text(`The SQLite files in ${home} are no longer used.`);
  });
}
