/** The database could not be used just now, or a commit's outcome is unknown. Safe to resend. */
export class StorageUnavailableError extends Error {
  constructor(cause: unknown) {
    super('the database is unavailable', { cause });
  }
}

/** The write queue is full. Nothing was written. */
export class OverloadedError extends Error {
  constructor() {
    super('the write queue is full');
  }
}

/** A reason not to open a database that its operator has to fix. */
export class DatabaseRefusedError extends Error {}

const PASSING_FAULT_CODES = [
  /^SQLITE_(BUSY|LOCKED|FULL|IOERR|CANTOPEN|READONLY|NOMEM)/,
  // PostgreSQL: connection, rollback, resources, shutdown, system; a lock timeout; a standby.
  /^((08|40|53|57|58)...|55P03|25006|25P03)$/,
  // Prisma: unreachable, timed out, closed, out of connections, transaction lost or in conflict.
  /^P(1001|1002|1008|1017|2024|2028|2034|2037)$/,
  /^E(CONNREFUSED|CONNRESET|PIPE|TIMEDOUT|HOSTUNREACH|NOTFOUND|AI_AGAIN)$/,
];

/** A damaged file, page or index, on either engine. */
const DAMAGE_CODES = [/^SQLITE_(CORRUPT|NOTADB)/, /^XX00[12]$/];

/** Whether the fault lies with the database, as opposed to a bug in what was asked of it. */
export function isStorageFault(error: unknown): boolean {
  return anyCause(
    error,
    (each) => each instanceof StorageUnavailableError || hasCode(each, PASSING_FAULT_CODES),
  );
}

/** Whether the database needs its operator, so that resending will not help. */
export function isStorageDamage(error: unknown): boolean {
  return anyCause(error, (each) => hasCode(each, DAMAGE_CODES));
}

function anyCause(error: unknown, test: (error: object) => boolean): boolean {
  if (typeof error !== 'object' || error === null) return false;
  // Prisma keeps the driver's error in a place of its own.
  const { cause, meta } = error as Error & { meta?: { driverAdapterError?: unknown } };
  return test(error) || anyCause(cause ?? meta?.driverAdapterError, test);
}

function hasCode(error: object, patterns: readonly RegExp[]): boolean {
  const { code, originalCode } = error as Record<string, unknown>;
  return patterns.some((pattern) => pattern.test(String(originalCode ?? code)));
}
