import { isModelScope, type AuthorizeInput, type LeaseConfig } from '@hubu/contracts/hubu';
import type { Facts } from '@hubu/policy';
import type { Books } from '../books/books';
import { refuse } from '../books/refusals';
import { alertOnRefusal } from '../budgets/alerts';
import { remainingUnits, type Funds } from '../budgets/funds';
import { tables, type Agent, type Authorization } from '../generated';
import type { Ruling } from '../policies/policy-in-force';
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
  agent: Pick<Agent, 'id' | 'accountId' | 'ownerId'>;
  input: Pick<AuthorizeInput, 'operation_key' | 'currency'>;
  terms: Terms;
  actor: string;
  /** The denied revision that this one corrects. */
  previous: Authorization | undefined;
}

export type Assessment = { ruling: Ruling } & (
  | { verdict: 'forbidden' }
  | { verdict: 'needs_approval' }
  | { verdict: 'allowed'; funds: Funds[] }
  | { verdict: 'blocked'; obstacle: Obstacle }
);

export const NO_POLICY = refuse(
  'policy_not_assigned',
  'no policy covers this agent; its owner must apply one',
);

/**
 * What would become of a request: by policy first, then by what the budget has left. `approved` is
 * the approval in force for a model call that needs one.
 */
export function assess(ruling: Ruling, terms: Terms, means: Means, approved?: Funds): Assessment {
  const { effect } = ruling.evaluation;
  if (effect === 'deny') return { ruling, verdict: 'forbidden' };
  if (effect === 'needs_approval' && !means.frozen && mustAsk(terms, means, approved)) {
    return { ruling, verdict: 'needs_approval' };
  }
  const obstacle = findObstacle(means, terms);
  if (obstacle) return { ruling, verdict: 'blocked', obstacle };
  return { ruling, verdict: 'allowed', funds: approved ? [...means.funds, approved] : means.funds };
}

/**
 * A first approver may raise the budget, so it has its say only after them. But while an approval
 * has more left than the budget, another would not help.
 */
function mustAsk({ amountUnits }: Terms, { funds }: Means, approved: Funds | undefined): boolean {
  if (!approved) return true;
  const left = remainingUnits(approved);
  return left < amountUnits && funds.every((each) => remainingUnits(each) >= left);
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
    placeHold(books, authorization, assessment.funds, {
      outcomes: [`policy_${ruling.evaluation.effect}`, 'automatic_allow'],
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
  const modelPrice = terms.provisionalPrice ? 'provisional' : 'known';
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
    modelPrice: isModelScope(scope) ? modelPrice : null,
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
    provisionalPrice: terms.provisionalPrice ?? null,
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
