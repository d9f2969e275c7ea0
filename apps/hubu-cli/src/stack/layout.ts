import {
  DEFAULT_PORT,
  PORT_COUNT,
  SERVICES,
  type ServiceName,
  type StackLayout,
} from '@hubu/stack';
import { usageError } from '../frame/cli-error';
import { PORT_SETTING } from './environment';
import { withSettings } from './home-settings';

export interface LayoutOptions {
  port?: string;
  without?: string[];
}

const LAST_PORT = 65_536 - PORT_COUNT;

export function readLayout(
  { home, env }: { home: string; env: NodeJS.ProcessEnv },
  { port, without = [] }: LayoutOptions,
): StackLayout {
  const kept = withSettings(home, env)[PORT_SETTING] || String(DEFAULT_PORT);
  return {
    home,
    port: port === undefined ? readPort(PORT_SETTING, kept) : readPort('--port', port),
    without: without.flatMap((list) => list.split(',')).map(readOptionalService),
  };
}

function readPort(source: string, text: string): number {
  const port = /^\s*\d+\s*$/.test(text) ? Number(text) : 0;
  if (port >= 1 && port <= LAST_PORT) return port;
  throw usageError(
    `${source} "${text}" is not a number from 1 to ${LAST_PORT}.`,
    `The stack takes ${PORT_COUNT} ports in a row from it, as in --port ${DEFAULT_PORT}.`,
  );
}

function readOptionalService(text: string): ServiceName {
  const optional = SERVICES.filter((service) => service.optional);
  const typed = text.trim().toLowerCase();
  const service = optional.find(({ name, app }) => typed === name || typed === app);
  if (service) return service.name;
  throw usageError(
    `--without "${text}" is not a service that the stack can run without.`,
    `Name one of: ${optional.map(({ name }) => name).join(', ')}.`,
  );
}
