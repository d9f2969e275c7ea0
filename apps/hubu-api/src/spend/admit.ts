import type { AuthorizeInput, LeaseConfig } from '@hubu/contracts/hubu';
import type { Facts } from '@hubu/policy';
import type { Books } from '../books/books';
import { tables, type Agent, type Authorization } from '../generated';
import { recordStep } from '../governance/record-step';
import type { Judge, Ruling } from '../policies/policy-in-force';
import { placeHold } from './hold';
import { lapseIfDue } from './lapse';
import { findObstacle, type Means } from './means';
import type { Terms } from './terms';

export interface Lifetimes {
  leases: LeaseConfig;
  approvalTtlSeconds: number;
}

interface Request {
  agent: Agent;
  input: AuthorizeInput;
  terms: Terms;
  actor: string;
  /** The denied revision that this one corrects. */
  previous: Authorization | undefined;
}

/** Stores a new revision and decides it: by policy first, then by what the budget has left. */
export function admit(
  books: Books,
  request: Request,
  { judge, means, lifetimes }: { judge: Judge; means: Means; lifetimes: Lifetimes },
): Authorization {
  if (request.previous) supersede(books, request.previous);
  const ruling = judge(factsOf(request));
  const authorization = books.insert(tables.authorization, undecided(books, request, ruling));
  const { effect } = ruling.evaluation;
  const obstacle = effect === 'deny' ? undefined : findObstacle(means, authorization);

  if (effect === 'deny') {
    recordStep(books, authorization, {
      outcomes: ['policy_deny', 'automatic_deny'],
      changes: { state: 'denied', denialReason: 'policy' },
    });
  } else if (effect === 'needs_approval' && !means.frozen) {
    // The approver may raise the budget, so it has its say only then.
    const dueAt = books.secondsFromNow(lifetimes.approvalTtlSeconds);
    recordStep(books, authorization, {
      outcomes: ['policy_needs_approval', 'escalated'],
      changes: { approvalStatus: 'pending', approvalExpiresAt: dueAt, dueAt },
    });
  } else if (obstacle) {
    recordStep(books, authorization, {
      outcomes: [`policy_${effect}`, 'automatic_deny'],
      changes: {
        state: 'denied',
        denialReason: obstacle.reason,
        obstacleDocumentId: books.documents.add(obstacle),
      },
      consulted: means.funds[0],
    });
  } else {
    placeHold(books, authorization, means.funds, {
      outcomes: ['policy_allow', 'automatic_allow'],
      ttlSeconds: lifetimes.leases.authorization_ttl_seconds,
    });
  }
  return authorization;
}

/** History shows an operation's latest revision only, and leaves out what is `denied`. */
function supersede(books: Books, previous: Authorization): void {
  lapseIfDue(books, previous);
  if (previous.state !== 'denied')
    books.update(tables.authorization, previous, { state: 'denied' });
}

function factsOf({ agent, terms }: Request): Facts {
  const { scope } = terms;
  return {
    amountUnits: terms.amountUnits,
    currency: terms.currency,
    agentId: agent.id,
    merchant: terms.merchant,
    category: terms.category,
    provider: scope?.provider.id ?? null,
    executor: scope?.executor.id ?? null,
    capability: scope?.capability.id ?? null,
    billingMerchant: scope?.billing_merchant.id ?? null,
    model: scope?.model ?? null,
    imageSize: scope?.image_size ?? null,
  };
}

function undecided(books: Books, request: Request, ruling: Ruling): Authorization {
  const { agent, input, terms, previous } = request;
  return {
    id: books.newUuid(),
    ownerId: agent.ownerId,
    // The number that its first step is about to take.
    sequence: books.owner.sequence + 1n,
    agentId: agent.id,
    accountId: agent.accountId,
    operationKey: input.operation_key,
    revision: (previous?.revision ?? 0) + 1,
    state: 'needs_approval',
    dueAt: null,
    createdAt: books.now,
    actor: request.actor,
    amountUnits: terms.amountUnits,
    currency: terms.currency,
    currencyStated: input.currency !== undefined,
    merchant: terms.merchant,
    scopeDocumentId: terms.scope && books.documents.add(terms.scope),
    category: terms.category,
    taskId: terms.taskId,
    reason: terms.reason,
    leaseProfile: terms.leaseProfile,
    rulingDocumentId: books.documents.add(ruling),
    denialReason: null,
    obstacleDocumentId: null,
    approvalStatus: null,
    approvalExpiresAt: null,
    resolvedAt: null,
    resolvedBy: null,
    tokenId: null,
    holdId: null,
    budgetVersionId: null,
    balanceIds: null,
    expiresAt: null,
    excessUnits: 0n,
    claimId: null,
    claimedBy: null,
    claimedAt: null,
    claimExpiresAt: null,
    reportDocumentId: null,
    finalizedAt: null,
    settlementId: null,
    postingId: null,
    reconciliationOutcome: null,
    providerReference: null,
    evidence: null,
    reconciledBy: null,
    outcomes: 0,
    earlierRevisionOutcomes: previous ? previous.outcomes | previous.earlierRevisionOutcomes : 0,
    operationStartedAt: previous?.operationStartedAt ?? books.now,
  };
}
