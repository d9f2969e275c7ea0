import { join } from 'node:path';
import { movedDatabaseUrl, secretFile, secretsFolder, secretsOf } from './secrets';
import { SERVICES, type Service, type ServiceName } from './services';

export interface StackLayout {
  home: string;
  port: number;
  without: readonly ServiceName[];
}

export interface PlannedService extends Service {
  port: number;
  url: string;
  /** Its working directory, where it keeps its SQLite database and its files. */
  folder: string;
  /** Its own address and secrets, and the addresses of the services that it calls. */
  settings: Record<string, string>;
}

/** Says where each service of a stack on this machine runs, and what it is told. */
export function planStack({ home, port, without }: StackLayout): PlannedService[] {
  const included = SERVICES.filter(({ name }) => !without.includes(name));
  const addressOf = ({ portOffset }: Service): string => `127.0.0.1:${port + portOffset}`;

  return included.map((service) => {
    const settings: (readonly [string, string])[] = [
      ['BIND_ADDR', addressOf(service)],
      ...movedDatabaseUrl(home, service).map((url) => ['DATABASE_URL', url] as const),
      ...secretsOf(service).map(
        (secret) => [`${secret}_FILE`, secretFile(secretsFolder(home), service, secret)] as const,
      ),
      ...included
        .filter(({ name }) => service.calls.includes(name))
        .map((called) => [`${called.prefix}_ENDPOINT`, `http://${addressOf(called)}`] as const),
      ...included
        .filter(({ name }) => service.linksToConsole && name === 'hub')
        .map((hub) => ['CONSOLE_URL', `http://${addressOf(hub)}`] as const),
    ];
    return {
      ...service,
      port: port + service.portOffset,
      url: `http://${addressOf(service)}`,
      folder: join(home, service.app),
      settings: Object.fromEntries(
        settings.map(([name, value]) => [`${service.prefix}_${name}`, value]),
      ),
    };
  });
}
