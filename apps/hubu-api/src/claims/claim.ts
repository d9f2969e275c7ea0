import {
  claimsAmount,
  type Claim,
  type ClaimInput,
  type ExecutionScope,
  type HubuRefusal,
  type LeaseConfig,
  type Spend,
} from '@hubu/contracts/hubu';
import type { Caller } from '../access/caller';
import type { Books } from '../books/books';
import { command, type Command } from '../books/command';
import { notFound, refuse } from '../books/refusals';
import { loadCredential } from '../credentials/store';
import { loadFreeze } from '../freezes/freeze-in-force';
import type { Authorization, Credential } from '../generated';
import { isSameScope } from '../scopes/resolve-scope';
import { claimTtlSeconds, DAY_SECONDS } from '../spend/leases';
import { recordStep } from '../spend/record-step';
import { asOf, holdStatus } from '../spend/states';
import { authorizationByToken, loadRelated, readOwnerId } from '../spend/store';
import { scopeOf } from '../spend/terms';
import { isSameExecutor, otherClaimantId } from './claimant';
import { claimView, heldIn, spendView } from './views';

export function resolveAuthorization(caller: Caller, tokenId: string): Command<Spend> {
  return onToken(
    caller,
    tokenId,
    (books, { authorization, frozen }) =>
      refuseUnavailable(books, authorization, frozen) ?? spendView(heldIn(books, authorization)),
  );
}

export function validateAuthorization(caller: Caller, input: ClaimInput): Command<Spend> {
  return onToken(
    caller,
    input.spend_auth_token_id,
    (books, { authorization, frozen }) =>
      refuseMismatch(books, authorization, input) ??
      refuseUnavailable(books, authorization, frozen) ??
      spendView(heldIn(books, authorization)),
  );
}

export function claim(leases: LeaseConfig, caller: Caller, input: ClaimInput): Command<Claim> {
  return onToken(caller, input.spend_auth_token_id, (books, loaded) => {
    const { authorization, frozen, otherClaimant } = loaded;
    // To another live credential the token is used, or two processes would each do the work.
    const isReplay =
      authorization.claimedBy === caller.credential.id ||
      (isSameExecutor(caller.credential, otherClaimant) && otherClaimant?.revokedAt !== null);
    const refusal =
      refuseMismatch(books, authorization, input) ??
      (isReplay ? undefined : refuseUnavailable(books, authorization, frozen));
    if (refusal) return refusal;

    if (!isReplay) takeClaim(books, authorization, { leases, caller, claimId: books.newUuid() });
    return claimView(heldIn(books, authorization));
  });
}

/** Gives an unclaimed hold to the caller. */
export function takeClaim(
  books: Books,
  authorization: Authorization,
  { leases, caller, claimId }: { leases: LeaseConfig; caller: Caller; claimId: string },
): void {
  const { id: claimedBy, managed } = caller.credential;
  // The agent picks the profile, so it must not be able to cut our own executors' lease short.
  const profileSeconds = claimTtlSeconds(leases, authorization.leaseProfile);
  const dueAt = books.secondsFromNow(Math.max(profileSeconds, managed ? DAY_SECONDS : 0));
  recordStep(books, authorization, {
    outcomes: ['execution_started'],
    changes: {
      state: 'claimed',
      claimId,
      claimedBy,
      claimedAt: books.now,
      claimExpiresAt: dueAt,
      dueAt,
    },
  });
}

export function refuseOtherExecutor(
  { credential: { executorId } }: Caller,
  scope: ExecutionScope | null,
): HubuRefusal | undefined {
  if (!executorId || executorId === scope?.executor.id) return undefined;
  return refuse('forbidden', `this credential serves only scopes that name ${executorId}`);
}

interface Token {
  authorization: Authorization;
  frozen: string | undefined;
  otherClaimant: Credential | undefined;
}

function onToken<Result>(
  caller: Caller,
  tokenId: string,
  decide: (books: Books, token: Token) => Result | HubuRefusal,
): Command<Result> {
  return command({
    lane: 'spend',
    findOwnerId: (reader) => readOwnerId(reader, 'tokenId', tokenId),
    async load(books) {
      const authorization = await books.findOwn(authorizationByToken, tokenId);
      if (!authorization) return notFound('spend_auth_token');
      const otherId = otherClaimantId(caller.credential, authorization);
      const [frozen, otherClaimant] = await Promise.all([
        loadFreeze(books, authorization.agentId),
        otherId ? loadCredential(books, otherId) : undefined,
        loadRelated(books, authorization),
      ]);

      const scope = scopeOf(books.documents, authorization);
      return refuseOtherExecutor(caller, scope) ?? { authorization, frozen, otherClaimant };
    },
    decide,
  });
}

function refuseUnavailable(
  books: Books,
  authorization: Authorization,
  frozen: string | undefined,
): HubuRefusal | undefined {
  const status = holdStatus(asOf(authorization, books.now));
  if (status === 'frozen') return frozen ? refuse('spending_frozen', frozen) : undefined;
  return refuse(
    status === 'expired' ? 'spend_auth_token_expired' : 'spend_auth_token_unusable',
    `spend_auth_token_id: its hold is ${status}; start no work, and ask for a new authorization`,
  );
}

function refuseMismatch(
  books: Books,
  authorization: Authorization,
  input: ClaimInput,
): HubuRefusal | undefined {
  const field = differingField(books, authorization, input);
  if (!field) return undefined;
  return refuse(
    'claim_mismatch',
    `${field}: payment request does not match authorized spend; send the terms that resolve gives`,
  );
}

function differingField(
  { documents }: Books,
  authorization: Authorization,
  input: ClaimInput,
): string | undefined {
  const { accountId, amountUnits, currency, merchant, taskId } = authorization;
  if (input.account_id !== accountId) return 'account_id';
  if (!claimsAmount(input, amountUnits, currency)) return 'amount';
  if (input.task_id !== undefined && input.task_id !== taskId) return 'task_id';
  if (input.merchant !== undefined) {
    if (input.merchant.trim() !== merchant) return 'merchant';
    if (!input.execution_scope) return undefined;
  }
  const sameScope = isSameScope(input.execution_scope ?? null, scopeOf(documents, authorization));
  return sameScope ? undefined : 'execution_scope';
}
