import { pino, type Logger } from 'pino';

export type { Logger };

/** One JSON object a line, on standard output. */
export function createLogger(service: string, level: string): Logger {
  return pino({
    level,
    base: { service, pid: process.pid },
    timestamp: pino.stdTimeFunctions.isoTime,
    formatters: { level: (label) => ({ level: label }) },
    serializers: { err: describeError },
  });
}

/** Drivers and clients hang rows, URLs and headers on their errors; none of that is logged. */
function describeError(error: unknown): object {
  if (!(error instanceof Error)) return { message: String(error) };
  const { name, message, stack, cause, code } = error as NodeJS.ErrnoException;
  return { name, code, message, stack, cause: cause ? describeError(cause) : undefined };
}
