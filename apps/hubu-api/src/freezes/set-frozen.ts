import { Refusal } from '@hubu/contracts';
import {
  RESTORE,
  type ChangedFreezes,
  type FreezeInput,
  type HubuRefusal,
} from '@hubu/contracts/hubu';
import type { Caller } from '../access/caller';
import { loadAgent } from '../agents/store';
import type { Books } from '../books/books';
import { command, type Command } from '../books/command';
import { joinIds } from '../books/id-lists';
import { refuse } from '../books/refusals';
import { tables, type Freeze } from '../generated';
import { loadPool } from '../pools/store';
import { FROZEN_BY_RESTORE } from './freeze-in-force';
import { loadFreezesInForce } from './store';
import { freezeView } from './views';

type Subject = Pick<Freeze, 'scope' | 'subjectId'>;

interface FreezeChange {
  subject: Subject;
  frozen: boolean;
  actor: string;
  reason?: string;
}

/** Each freeze stands by itself: lifting the owner's leaves an agent's in force. */
export function setFrozen(
  caller: Caller,
  input: FreezeInput,
  frozen: boolean,
): Command<ChangedFreezes> {
  return command({
    lane: 'administer',
    async load(books) {
      const subject = await loadSubject(books, input);
      if (subject instanceof Refusal) return subject;
      return { subject, inForce: await loadFreezesInForce(books) };
    },
    decide(books, { subject, inForce }) {
      const isInForce = (id: string): boolean => inForce.some(({ subjectId }) => subjectId === id);
      if (
        !frozen &&
        subject.scope === 'owner' &&
        isInForce(RESTORE) &&
        !isInForce(books.owner.id)
      ) {
        return refuse('spending_frozen', `${FROZEN_BY_RESTORE}: see "hubu recovery status"`);
      }
      const { actor } = caller;
      return changeFreeze(books, inForce, { subject, frozen, actor, reason: input.reason });
    },
  });
}

export function changeFreeze(
  books: Books,
  inForce: Freeze[],
  { subject, frozen, actor, reason }: FreezeChange,
): ChangedFreezes {
  const existing = inForce.find(({ subjectId }) => subjectId === subject.subjectId);
  if (existing && !frozen) {
    books.update(tables.freeze, existing, { liftedAt: books.now, liftedBy: actor });
  }
  if (!existing && frozen) {
    const freeze = books.insert(tables.freeze, {
      ownerId: books.owner.id,
      sequence: books.nextSequence(),
      ...subject,
      reason: reason ?? null,
      frozenAt: books.now,
      frozenBy: actor,
      liftedAt: null,
      liftedBy: null,
    });
    inForce.unshift(freeze);
  }

  const standing = inForce.filter(({ liftedAt }) => !liftedAt);
  const frozenIds = joinIds(standing.map(({ subjectId }) => subjectId));
  books.update(tables.owner, books.owner, { frozenIds });
  return { changed: Boolean(existing) !== frozen, freezes: standing.map(freezeView) };
}

async function loadSubject(
  books: Books,
  { agent_id, pool_id }: FreezeInput,
): Promise<Subject | HubuRefusal> {
  const named =
    (agent_id && (await loadAgent(books, agent_id))) ||
    (pool_id && (await loadPool(books, pool_id))) ||
    books.owner;
  if (named instanceof Refusal) return named;
  const narrowed = agent_id ? 'agent' : 'pool';
  return { scope: named === books.owner ? 'owner' : narrowed, subjectId: named.id };
}
