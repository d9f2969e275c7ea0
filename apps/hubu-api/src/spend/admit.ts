import type { AuthorizeInput, LeaseConfig } from '@hubu/contracts/hubu';
import type { Facts } from '@hubu/policy';
import type { Books } from '../books/books';
import { refuse } from '../books/refusals';
import { alertOnRefusal } from '../budgets/alerts';
import { tables, type Agent, type Authorization } from '../generated';
import type { Judge, Ruling } from '../policies/policy-in-force';
import { placeHold } from './hold';
import { lapseIfDue } from './lapse';
import { findObstacle, type Means, type Obstacle } from './means';
import { recordStep } from './record-step';
import type { Terms } from './terms';

export interface Lifetimes {
  leases: LeaseConfig;
  approvalTtlSeconds: number;
}

interface Request {
  agent: Agent;
  input: Pick<AuthorizeInput, 'operation_key' | 'currency'>;
  terms: Terms;
  actor: string;
  /** The denied revision that this one corrects. */
  previous: Authorization | undefined;
}

export type Assessment = { ruling: Ruling } & (
  | { verdict: 'forbidden' | 'needs_approval' | 'allowed' }
  | { verdict: 'blocked'; obstacle: Obstacle }
);

export const NO_POLICY = refuse(
  'policy_not_assigned',
  'no policy covers this agent; its owner must apply one',
);

/** What would become of a request: by policy first, then by what the budget has left. */
export function assess(agent: Agent, terms: Terms, judge: Judge, means: Means): Assessment {
  const ruling = judge(factsOf(agent.id, terms));
  const { effect } = ruling.evaluation;
  if (effect === 'deny') return { ruling, verdict: 'forbidden' };
  // The approver may raise the budget, so it has its say only then.
  if (effect === 'needs_approval' && !means.frozen) return { ruling, verdict: 'needs_approval' };
  const obstacle = findObstacle(means, terms);
  return obstacle ? { ruling, verdict: 'blocked', obstacle } : { ruling, verdict: 'allowed' };
}

/** Stores a new revision, decided as it was assessed. */
export function admit(
  books: Books,
  request: Request,
  { assessment, means, lifetimes }: { assessment: Assessment; means: Means; lifetimes: Lifetimes },
): Authorization {
  if (request.previous) supersede(books, request.previous);
  const { ruling } = assessment;
  const authorization = books.insert(tables.authorization, undecided(books, request, ruling));

  if (assessment.verdict === 'forbidden') {
    recordStep(books, authorization, {
      outcomes: ['policy_deny', 'automatic_deny'],
      changes: { state: 'denied', denialReason: 'policy' },
    });
  } else if (assessment.verdict === 'needs_approval') {
    const dueAt = books.secondsFromNow(lifetimes.approvalTtlSeconds);
    recordStep(books, authorization, {
      outcomes: ['policy_needs_approval', 'escalated'],
      changes: { approvalStatus: 'pending', approvalExpiresAt: dueAt, dueAt },
    });
  } else if (assessment.verdict === 'blocked') {
    const { obstacle } = assessment;
    recordStep(books, authorization, {
      outcomes: [`policy_${ruling.evaluation.effect}`, 'automatic_deny'],
      changes: {
        state: 'denied',
        denialReason: obstacle.reason,
        obstacleDocumentId: books.documents.add(obstacle),
      },
      consulted: means.funds[0],
    });
    const short = means.funds.find(({ budget }) => budget.id === obstacle.limit?.budget_id);
    if (short) alertOnRefusal(books, short);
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

export function factsOf(
  agentId: string,
  terms: Omit<Terms, 'taskId' | 'reason' | 'leaseProfile'>,
): Facts {
  const { scope } = terms;
  return {
    amountUnits: terms.amountUnits,
    currency: terms.currency,
    agentId,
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

export function undecided(books: Books, request: Request, ruling: Ruling): Authorization {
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
