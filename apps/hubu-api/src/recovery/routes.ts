import { RESTORE } from '@hubu/contracts/hubu';
import { command, type Command } from '../books/command';
import { notFound } from '../books/refusals';
import { changeFreeze } from '../freezes/set-frozen';
import { loadFreezesInForce } from '../freezes/store';
import type { HandlersFor, Hubu } from '../hubu';
import { bookLostSpend } from './book-lost-spend';
import { readRecovery } from './read-recovery';

export function recoveryHandlers({
  database: { prisma },
  writer,
  leases,
}: Hubu): HandlersFor<'getRecovery' | 'bookLostSpend' | 'finishRecovery'> {
  return {
    getRecovery: () => readRecovery(prisma),

    async bookLostSpend(input, caller) {
      const agent = await prisma.agent.findUnique({ where: { id: input.agent_id } });
      if (!agent) return notFound('agent');
      const booking = bookLostSpend(caller, input, leases.default_lease_profile);
      return writer.run({ ownerId: agent.ownerId }, booking);
    },

    async finishRecovery({ owner_id: ownerId }, { actor }) {
      const owner = await prisma.owner.findUnique({ where: { id: ownerId } });
      return owner ? writer.run({ ownerId }, liftRestoreFreeze(actor)) : notFound('user');
    },
  };
}

function liftRestoreFreeze(actor: string): Command<{ changed: boolean }> {
  return command({
    lane: 'administer',
    load: loadFreezesInForce,
    decide(books, inForce) {
      const subject = { scope: 'owner', subjectId: RESTORE } as const;
      return { changed: changeFreeze(books, inForce, { subject, frozen: false, actor }).changed };
    },
  });
}
