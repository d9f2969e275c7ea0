import { quote, type Table, type Transaction } from '@hubu/database';
import type { Attempt, Records } from './attempt';

const CHANGING = [
  'accountId',
  'heldUnits',
  'claimId',
  'status',
  'owed',
  'checkpoint',
  'receipt',
  'failureCode',
  'failureMessage',
  'driverId',
  'drivenUntil',
  'updatedAt',
  'sentAt',
  'answeredAt',
  'completedAt',
] as const;

/** Its `records` are written if it takes effect, or if it concerns no one attempt. */
export type Write = { records?: Records } & (
  | { open: Attempt }
  | { id: string; ifForgotten?: Attempt; rewrite(stored: Attempt): Attempt | undefined }
  | { records: Records }
);

/** Applies a batch with one statement of each kind. Gives each write's new row, if it made one. */
export async function applyWrites(
  transaction: Transaction,
  { table, forgetsFinished }: { table: Table<Attempt>; forgetsFinished: boolean },
  writes: readonly Write[],
): Promise<(Attempt | undefined)[]> {
  const opened: Attempt[] = [];
  const ids = new Set<string>();
  for (const write of writes) {
    if ('id' in write) ids.add(write.id);
    if ('open' in write) opened.push(write.open);
  }
  // Only an attempt on an authorization can find that another was there first.
  const contested = opened.filter(({ claimRequest }) => claimRequest !== null);
  const [, locked] = await Promise.all([
    transaction.insert(table, opened, { skipExisting: true }),
    transaction.lock(table, [...ids, ...contested.map(({ id }) => id)]),
  ]);
  const rows = new Map(locked.map((row) => [row.id, row]));

  const changed = new Map<string, Attempt>();
  const results = writes.map((write) => {
    if ('open' in write) {
      return write.open.claimRequest === null ? write.open : rows.get(write.open.id);
    }
    if (!('id' in write)) return undefined;
    const stored = changed.get(write.id) ?? rows.get(write.id) ?? write.ifForgotten;
    const next = stored && write.rewrite(stored);
    if (next) changed.set(next.id, next);
    return next;
  });

  const kept: Attempt[] = [];
  const revived: Attempt[] = [];
  const finished: string[] = [];
  for (const row of changed.values()) {
    if (forgetsFinished && row.completedAt) finished.push(row.id);
    else (rows.has(row.id) ? kept : revived).push(row);
  }
  const remove = `DELETE FROM ${quote(table.name)} WHERE "id" = ?`;
  await Promise.all([
    transaction.update(table, kept, CHANGING),
    transaction.insert(table, revived),
    ...finished.map((id) => transaction.execute(remove, [id])),
  ]);

  for (const [index, write] of writes.entries()) {
    const applies = results[index] ?? !('open' in write || 'id' in write);
    if (applies && write.records) await write.records(transaction);
  }
  return results;
}
