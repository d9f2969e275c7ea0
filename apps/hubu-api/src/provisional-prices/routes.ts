import { present } from '../books/present';
import { tables } from '../generated';
import { readSnapshot, type HandlersFor, type Hubu } from '../hubu';
import { DAY_MS } from '../rollups/ledger-totals';
import { scopeOf } from '../spend/terms';

const LISTED_MS = 7 * DAY_MS;

const STILL_PROVISIONAL = `WHERE "ownerId" = ? AND "pricedAt" IS NULL AND "lastChargedAt" > ?
  ORDER BY "lastChargedAt" DESC LIMIT 100`;

export function provisionalPriceHandlers(hubu: Hubu): HandlersFor<'listProvisionalPrices'> {
  return {
    listProvisionalPrices: (_, { ownerId }) =>
      readSnapshot(hubu, async ({ reader, documents, now }) => {
        const since = new Date(now.getTime() - LISTED_MS);
        const rows = await reader.select(tables.provisionalPrice, STILL_PROVISIONAL, [
          ownerId,
          since,
        ]);
        await documents.load(rows.map((row) => row.scopeDocumentId));
        const models = rows.map((row) => {
          const { provider, model } = present(scopeOf(documents, row));
          return {
            provider,
            model: present(model),
            last_charged_at: row.lastChargedAt.toISOString(),
          };
        });
        return { models };
      }),
  };
}
