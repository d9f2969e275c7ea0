import { join } from 'node:path';

export type ServiceName = 'hubu' | 'gongbu' | 'mcp';

export interface Service {
  /** Its key in the profile and in `hubu up --json`. */
  name: ServiceName;
  /** Its folder in `dist/apps` and in the home, and its name in Compose. */
  app: string;
  /** Starts the name of each of its settings. */
  prefix: string;
  /** Added to the stack's first port. */
  portOffset: number;
  /** Whether `--without` may leave it out. */
  optional: boolean;
  /** Settings, less the prefix, that are generated as files. */
  secrets: readonly string[];
  /** The services whose addresses it is given, each as `<prefix>_<their prefix>_ENDPOINT`. */
  calls: readonly ServiceName[];
}

export const DEFAULT_PORT = 8787;

/** Each comes after those that it calls, and the stack stops in the reverse order. */
export const SERVICES: readonly Service[] = [
  {
    name: 'hubu',
    app: 'hubu-api',
    prefix: 'HUBU',
    portOffset: 0,
    optional: false,
    secrets: ['AUTH_TOKEN', 'APPROVAL_TOKEN', 'RECONCILIATION_TOKEN'],
    calls: [],
  },
  {
    name: 'gongbu',
    app: 'gongbu-api',
    prefix: 'GONGBU',
    portOffset: 1,
    optional: true,
    secrets: ['OPERATOR_TOKEN', 'VAULT_KEY'],
    calls: ['hubu'],
  },
  {
    name: 'mcp',
    app: 'unified-mcp',
    prefix: 'UNIFIED_MCP',
    portOffset: 2,
    optional: false,
    secrets: ['OPERATOR_TOKEN', 'VAULT_KEY'],
    calls: ['hubu', 'gongbu'],
  },
];

/** How many ports in a row a stack needs. */
export const PORT_COUNT = Math.max(...SERVICES.map(({ portOffset }) => portOffset)) + 1;

/** Apart from the databases, so that a copy of a service's data holds none of its keys. */
export function secretFile(home: string, { app }: Service, secret: string): string {
  return join(home, 'secrets', app, secret.toLowerCase().replaceAll('_', '-'));
}

export function logFile(home: string, app: string): string {
  return join(home, 'logs', `${app}.log`);
}
