import type { Reader } from '@hubu/database';
import { OUTCOME_BITS } from '../../books/outcomes';
import { tables, type Authorization } from '../../generated';

export async function readDoubtedAt(reader: Reader, row: Authorization): Promise<Date | null> {
  const bit = OUTCOME_BITS.reconciliation_required;
  if (!(row.outcomes & bit) && row.state !== 'reconciliation_required') return null;
  if (!row.reportDocumentId) return row.claimExpiresAt;
  // The journal has no index by authorization, so this walks the agent's steps since the request.
  const [transition] = await reader.select(
    tables.transition,
    `WHERE "agentId" = ? AND "sequence" > ? AND "authorizationId" = ? AND ("outcomes" & ${bit}) <> 0
     ORDER BY "sequence" LIMIT 1`,
    [row.agentId, row.sequence, row.id],
  );
  return transition?.occurredAt ?? null;
}
