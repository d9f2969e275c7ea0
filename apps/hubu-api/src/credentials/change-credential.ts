import type { Credential as View, HubuRefusal, IssuedCredential } from '@hubu/contracts/hubu';
import { hashToken } from '@hubu/service';
import type { Caller } from '../access/caller';
import { agentById } from '../agents/store';
import type { Books } from '../books/books';
import { command, type Command } from '../books/command';
import { notFound, refuse } from '../books/refusals';
import { tables, type Agent, type Credential } from '../generated';
import { credentialById } from './store';
import { credentialView } from './views';

const NOT_YOURS = refuse(
  'forbidden',
  "only its holder or the installation may rotate a person's credential; revoke it, and issue a new one",
);

/** The id stays, so an executor can still finalize the claims that it made with the old token. */
export function rotateCredential(
  caller: Caller,
  id: string,
  token: string,
): Command<IssuedCredential> {
  return command({
    lane: 'administer',
    load: (books) => loadAdministered(books, caller, id),
    decide(books, { credential, agent }) {
      if (credential.revokedAt) {
        return refuse('credential_revoked', 'this credential was revoked; create a new one');
      }
      // The new token would act under its holder's name, and outlive the caller's own access.
      const isPersonal = credential.kind !== 'agent' && credential.kind !== 'executor';
      if (isPersonal && !caller.isInstallation && !caller.presents(credential)) return NOT_YOURS;
      const changes = { tokenHash: hashToken(token), rotatedAt: books.now };
      books.update(tables.credential, credential, changes);
      return { ...credentialView(credential, agent?.accountId), token };
    },
  });
}

/** Repeatable, so that a lost reply can be resent. */
export function revokeCredential(caller: Caller, id: string): Command<View> {
  return command({
    lane: 'administer',
    load: (books) => loadAdministered(books, caller, id),
    decide(books, { credential, agent }) {
      if (!credential.revokedAt) {
        const changes = { revokedAt: books.now, revokedBy: caller.actor };
        books.update(tables.credential, credential, changes);
      }
      return credentialView(credential, agent?.accountId);
    },
  });
}

async function loadAdministered(
  books: Books,
  caller: Caller,
  id: string,
): Promise<{ credential: Credential; agent?: Agent } | HubuRefusal> {
  const credential = await books.findOwn(credentialById, id);
  if (!credential || !caller.administers(credential)) return notFound('credential');
  const { agentId } = credential;
  return { credential, agent: agentId ? await books.findOwn(agentById, agentId) : undefined };
}
