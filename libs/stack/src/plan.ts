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
  const urlOf = (service: Service): string => `http://${addressOf(service)}`;

  return included.map((service) => {
    const settings: Record<string, string> = {};
    const set = (name: string, value: string | undefined): void => {
      if (value !== undefined) settings[`${service.prefix}_${name}`] = value;
    };

    set('BIND_ADDR', addressOf(service));
    set('DATABASE_URL', movedDatabaseUrl(home, service));
    // Not in the service's folder, which may be put back as a whole.
    if (service.keepsMarks) set('MARK_DIR', join(home, 'marks', service.app));
    for (const secret of secretsOf(service)) {
      set(`${secret}_FILE`, secretFile(secretsFolder(home), service, secret));
    }
    for (const other of included) {
      if (service.calls.includes(other.name)) set(`${other.prefix}_ENDPOINT`, urlOf(other));
      if (service.linksToConsole && other.name === 'hub') set('CONSOLE_URL', urlOf(other));
    }
    return {
      ...service,
      port: port + service.portOffset,
      url: urlOf(service),
      folder: join(home, service.app),
      settings,
    };
  });
}
