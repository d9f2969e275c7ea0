import type { HubuRefusal } from '@hubu/contracts/hubu';
import type { Caller } from '../access/caller';
import type { Books } from '../books/books';
import { command, type Command } from '../books/command';
import { notFound, refuse } from '../books/refusals';
import { loadCredential } from '../credentials/store';
import type { Authorization, Credential } from '../generated';
import { postingById } from '../ledger/post';
import { authorizationByClaim, loadRelated, readOwnerId } from '../spend/store';
import { isSameExecutor, otherClaimantId } from './claimant';

/** An executor knows of its own claims only. */
export async function reachesClaim(
  caller: Caller,
  authorization: Authorization,
  findCredential: (id: string) => Promise<Credential | undefined>,
): Promise<boolean> {
  const { credential } = caller;
  if (!caller.reaches(authorization)) return false;
  const otherId = credential.kind === 'executor' && otherClaimantId(credential, authorization);
  return !otherId || isSameExecutor(credential, await findCredential(otherId));
}

/** With its funds, its documents and any settlement. */
export async function loadClaim(
  books: Books,
  caller: Caller,
  claimId: string,
): Promise<Authorization | HubuRefusal> {
  const authorization = await books.findOwn(authorizationByClaim, claimId);
  const isReached =
    authorization && (await reachesClaim(caller, authorization, (id) => loadCredential(books, id)));
  if (!isReached) return notFound('claim');
  await loadRelated(books, authorization);
  if (authorization.postingId) {
    const posting = await books.findOwn(postingById, authorization.postingId);
    await books.documents.load([posting?.priceDocumentId]);
  }
  return authorization;
}

/** A command on one claim. */
export function onClaim<Result>(
  caller: Caller,
  claimId: string,
  decide: (books: Books, authorization: Authorization) => Result | HubuRefusal,
): Command<Result> {
  return command({
    lane: 'finalize',
    findOwnerId: (reader) => readOwnerId(reader, 'claimId', claimId),
    load: (books) => loadClaim(books, caller, claimId),
    decide,
  });
}

/** The first outcome wins. */
export function refuseFinalized({ state }: Authorization): HubuRefusal | undefined {
  if (state !== 'settled' && state !== 'released') return undefined;
  return refuse(`claim_${state}`, `executor claim has already been ${state}, which is final`);
}
