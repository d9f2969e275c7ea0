import { RESTORE } from '@hubu/contracts/hubu';
import { slicesOf, type Driver } from '@hubu/database';
import { command, EMPTY_COMMAND } from '../books/command';
import { createDocumentCache } from '../books/documents';
import { systemSources } from '../books/ids';
import { createWriter } from '../books/writer';
import { loadFunds } from '../budgets/store';
import { changeFreeze } from '../freezes/set-frozen';
import { loadFreezesInForce } from '../freezes/store';
import { tables } from '../generated';
import { expireNow } from '../spend/lapse';
import { putInDoubt } from './doubt';
import { loadUnfinished } from './store';

/** The reason is the last change that the backup holds, which is where the gap starts. */
export const GAP_STARTS = 'restored from a backup that ends at ';

const freeze = command({
  lane: 'administer',
  load: loadFreezesInForce,
  decide(books, inForce) {
    const reason = `${GAP_STARTS}${books.owner.changedAt.toISOString()}`;
    const subject = { scope: 'owner', subjectId: RESTORE } as const;
    return changeFreeze(books, inForce, { subject, frozen: true, actor: RESTORE, reason });
  },
});

/**
 * Gives how many it dealt with. A request that waited may have been approved and bought since, and
 * an approval of model calls used up.
 */
const doubtSome = command({
  lane: 'administer',
  async load(books) {
    const unfinished = await loadUnfinished(books);
    await Promise.all(unfinished.map(({ balanceIds }) => loadFunds(books, balanceIds)));
    return unfinished;
  },
  decide(books, unfinished) {
    for (const authorization of unfinished) {
      if (authorization.holdId) putInDoubt(books, authorization);
      else expireNow(books, authorization);
    }
    return unfinished.length;
  },
});

/** Freezes every owner, and leaves nothing from before the backup that could still be bought. */
export async function markRestored(database: Driver): Promise<void> {
  const documentCache = createDocumentCache();
  // No catching up: a hold that seems to have run out may have been claimed in the lost time.
  const writer = createWriter({
    database,
    documentCache,
    sources: systemSources,
    catchUp: EMPTY_COMMAND,
  });
  for await (const owners of slicesOf(database.reader, tables.owner)) {
    for (const { id: ownerId } of owners) {
      await writer.run({ ownerId }, freeze);
      while (await writer.run({ ownerId }, doubtSome));
    }
  }
}
