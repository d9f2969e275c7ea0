import type { Reader } from '@hubu/database';
import type { HubDatabase } from '../database';
import { tables, type AuditRow } from '../generated';

/** A hub's rows from the id `from` up to, but without, the id `before`. */
interface Stretch {
  hubId: string;
  from: string;
  before: string;
}

const IN_STRETCH = 'WHERE "hubId" = ? AND "id" >= ? AND "id" < ?';

const DELETE_OLDEST = `
  DELETE FROM "AuditRow" WHERE "hubId" = ? AND "id" IN (
    SELECT "id" FROM "AuditRow" WHERE "hubId" = ? AND "id" < ? ORDER BY "id" LIMIT ?)`;

/** Those that have each value which `wanted` gives, newest first. */
export function findRows(
  reader: Reader,
  { hubId, from, before }: Stretch,
  wanted: Partial<Record<keyof AuditRow, string>>,
  limit: number,
): Promise<AuditRow[]> {
  const given = Object.entries(wanted).filter(([, value]) => value !== undefined);
  const matching = given.map(([column]) => `AND "${column}" = ?`).join(' ');
  return reader.select(tables.auditRow, `${IN_STRETCH} ${matching} ORDER BY "id" DESC LIMIT ?`, [
    hubId,
    from,
    before,
    ...given.map(([, value]) => value),
    limit,
  ]);
}

/** The newest `count` rows of a stretch, or all of it if it has no more. */
export async function newestPart(
  reader: Reader,
  stretch: Stretch,
  count: number,
): Promise<Stretch> {
  const { hubId, from, before } = stretch;
  const [oldest] = await reader.query<{ id: string }>(
    `SELECT "id" FROM "AuditRow" ${IN_STRETCH} ORDER BY "id" DESC LIMIT 1 OFFSET ?`,
    [hubId, from, before, count - 1],
  );
  return { ...stretch, from: oldest?.id ?? from };
}

/** Gives how many it deleted. */
export function deleteOldest(
  database: HubDatabase,
  { hubId, before }: Omit<Stretch, 'from'>,
  limit: number,
): Promise<number> {
  return database.transact((rows) => rows.execute(DELETE_OLDEST, [hubId, hubId, before, limit]));
}
