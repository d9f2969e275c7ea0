import { RESTORE } from '@hubu/contracts/hubu';
import { command, type Command } from '../books/command';
import { changeFreeze } from '../freezes/set-frozen';
import { loadFreezesInForce } from '../freezes/store';

/** Lifts the freeze that a restore put on an owner. */
export function finishRecovery(actor: string): Command<{ changed: boolean }> {
  return command({
    lane: 'administer',
    load: loadFreezesInForce,
    decide(books, inForce) {
      const subject = { scope: 'owner', subjectId: RESTORE } as const;
      return { changed: changeFreeze(books, inForce, { subject, frozen: false, actor }).changed };
    },
  });
}
