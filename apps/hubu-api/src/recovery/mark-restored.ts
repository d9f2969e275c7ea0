import { RESTORE, type RestoredService } from '@hubu/contracts/hubu';
import { slicesOf, type Driver } from '@hubu/database';
import { command, type Command } from '../books/command';
import { loadFunds } from '../budgets/store';
import { changeFreeze } from '../freezes/set-frozen';
import { loadFreezesInForce } from '../freezes/store';
import { tables } from '../generated';
import { expireNow } from '../spend/lapse';
import { putInDoubt } from './doubt';
import { offlineWriter } from './offline-writer';
import { loadUnfinished } from './store';

/** A freeze's reason: any service but Hubu, these words, and the time at which the gap starts. */
export const GAP_STARTS = 'restored from a backup that ends at ';

function freeze(gapStartsAt: Date | undefined, service?: RestoredService): Command<unknown> {
  return command({
    lane: 'administer',
    load: loadFreezesInForce,
    decide(books, inForce) {
      const start = (gapStartsAt ?? books.owner.changedAt).toISOString();
      const reason = `${service ?? ''} ${GAP_STARTS}${start}`.trimStart();
      const subject = { scope: 'owner', subjectId: RESTORE } as const;
      return changeFreeze(books, inForce, { subject, frozen: true, actor: RESTORE, reason });
    },
  });
}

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

/**
 * Freezes every owner, and leaves nothing from before the backup that could still be bought. Unless
 * it is given, each owner's gap starts at their last change.
 */
export async function markRestored(
  database: Driver,
  gapStartsAt?: Date,
  service?: RestoredService,
): Promise<void> {
  const writer = offlineWriter(database);
  for await (const owners of slicesOf(database.reader, tables.owner)) {
    for (const { id: ownerId } of owners) {
      await writer.run({ ownerId }, freeze(gapStartsAt, service));
      while (await writer.run({ ownerId }, doubtSome));
    }
  }
}
