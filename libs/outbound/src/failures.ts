import { channel } from 'node:diagnostics_channel';

const failures = channel('hubu:connection-failed');

/** The guard refused the address. The message follows the name of what was to be reached. */
export class BlockedError extends Error {}

/** The proxy opened no connection. The message never holds its user or password. */
export class ProxyError extends Error {}

/** Says why in a few words, none of which the other end or a URL supplied. */
export function describeFailure(error: unknown): string {
  if (error instanceof ProxyError) return error.message;
  const { code, name } = error as NodeJS.ErrnoException;
  return typeof code === 'string' ? code : name;
}

export function reportFailedConnection(host: string, error: unknown): void {
  failures.publish({ host, reason: describeFailure(error) });
}

/** For a service whose callers are told only that nothing was sent. */
export function logFailedConnections(logger: { warn(entry: unknown, text: string): void }): void {
  failures.subscribe((failure) => logger.warn(failure, 'could not connect'));
}
