import type { Books } from '../books/books';
import { lookup } from '../books/lookup';
import { present } from '../books/present';
import { tables, type Authorization, type ProvisionalPrice } from '../generated';
import { notify } from '../notifications/notify';
import { DAY_MS } from '../rollups/ledger-totals';
import { scopeOf } from '../spend/terms';

const byModel = lookup(tables.provisionalPrice, 'ownerId', 'scopeDocumentId');
const byFirstDay = lookup(tables.provisionalPrice, 'ownerId', 'firstDay');

/** A server may answer to any name that an agent makes up. A real model is told of the next day. */
const MAX_NEW_MODELS_A_DAY = 20;

/** A call at a provisional price, with two live lists. */
export interface Sighting {
  call: Authorization;
  ofModel: ProvisionalPrice[];
  newToday: ProvisionalPrice[];
}

export async function loadSighting(books: Books, call: Authorization): Promise<Sighting> {
  const [ofModel, newToday] = await Promise.all([
    books.findAll(byModel, call.ownerId, call.scopeDocumentId),
    books.findAll(byFirstDay, call.ownerId, today(books)),
  ]);
  return { call, ofModel, newToday };
}

/**
 * Follows a posting for the call, and tells the owner of each model once. A call that its provider
 * refuses posts nothing, so a mistyped name alarms nobody.
 */
export function notePrice(
  books: Books,
  { call, ofModel: [noted], newToday }: Sighting,
  { isKnown }: { isKnown: boolean },
): void {
  const { now } = books;
  if (noted) {
    const changes = isKnown ? { pricedAt: now } : { pricedAt: null, lastChargedAt: now };
    books.update(tables.provisionalPrice, noted, changes);
    return;
  }
  if (isKnown || newToday.length >= MAX_NEW_MODELS_A_DAY) return;

  books.insert(tables.provisionalPrice, {
    ownerId: call.ownerId,
    scopeDocumentId: present(call.scopeDocumentId),
    firstDay: today(books),
    lastChargedAt: now,
    pricedAt: null,
  });
  const { provider, model } = present(scopeOf(books.documents, call));
  const data = { agent_id: call.agentId, provider, model: present(model) };
  notify(books, { type: 'price.provisional', data });
}

function today({ now }: Books): number {
  return Math.floor(now.getTime() / DAY_MS);
}
