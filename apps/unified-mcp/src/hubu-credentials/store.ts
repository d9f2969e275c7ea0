import type { Reader } from '@hubu/database';

/** The hubs whose credentials at Hubu are behind their members' roles. */
export async function hubsBehind(reader: Reader): Promise<string[]> {
  const rows = await reader.query<{ hubId: string }>(
    `SELECT "hubId" FROM "Revocation" WHERE "dueAt" <= ?
     UNION SELECT "hubId" FROM "Member" WHERE "removedAt" IS NULL AND (
       "hubuAccess" IS NULL
       OR ("hubuAccess" = 'read' AND "role" IN ('admin', 'owner'))
       OR ("hubuAccess" = 'set_up' AND "role" <> 'owner'))`,
    [new Date()],
  );
  return rows.map(({ hubId }) => hubId);
}

/** What hubs have called the credentials that they issued. */
export async function hubsOwnNames(reader: Reader): Promise<Set<string>> {
  // One statement, since a commit moves a name from the second table to the first.
  const rows = await reader.query<{ name: string | null }>(
    'SELECT "hubuCredentialName" AS "name" FROM "Member" UNION SELECT "name" FROM "Revocation"',
  );
  return new Set(rows.flatMap(({ name }) => name ?? []));
}
