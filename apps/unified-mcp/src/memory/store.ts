import { ENGRAM_NAMESPACE } from '@hubu/contracts/engram';
import type { Reader } from '@hubu/database';

/** The members who have no Engram token; or, with `all`, every member. */
export function membersOwedAToken(
  reader: Reader,
  { all }: { all: boolean },
): Promise<{ id: string; hubId: string }[]> {
  return reader.query(
    `SELECT "id", "hubId" FROM "Member" WHERE "removedAt" IS NULL AND (? OR NOT EXISTS (
      SELECT 1 FROM "UpstreamCredential" JOIN "Connection" ON "Connection"."id" = "connectionId"
      WHERE "holderId" = "Member"."id" AND "builtIn" AND "namespace" = ?))`,
    [all, ENGRAM_NAMESPACE],
  );
}
