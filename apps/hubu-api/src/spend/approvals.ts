import type { Approval, Decision, HubuRefusal, ResolveApprovalInput } from '@hubu/contracts/hubu';
import type { Caller } from '../access/caller';
import { agentById } from '../agents/store';
import type { Books } from '../books/books';
import { command, type Command } from '../books/command';
import { present } from '../books/present';
import { notFound, refuse } from '../books/refusals';
import type { Authorization } from '../generated';
import { decisionView } from './decision-view';
import { placeHold } from './hold';
import { DAY_SECONDS } from './leases';
import { findObstacle, loadMeans, type Means } from './means';
import {
  approvalTermsOf,
  approvedFundsOf,
  approvedTerms,
  asksForCalls,
  endApproval,
  ModelApprovals,
} from './model-approvals';
import { recordStep } from './record-step';
import { asOf, isApprovalOfCalls } from './states';
import { authorizationById, loadAttempts, loadRelated } from './store';
import { approvalView } from './views';

export const NO_SUCH_APPROVAL = notFound('approval', 'approval_request_id');

export function resolveApproval(caller: Caller, input: ResolveApprovalInput): Command<Decision> {
  const wanted = input.decision === 'approve' ? 'approved' : 'denied';
  return command({
    lane: 'spend',
    async load(books) {
      const request = await books.findOwn(authorizationById, input.approval_request_id);
      if (!request?.approvalStatus) return NO_SUCH_APPROVAL;
      const agent = present(await books.findOwn(agentById, request.agentId));
      const [attempts, means] = await Promise.all([
        loadAttempts(books, agent.id, request.operationKey),
        loadMeans(books, agent, request.currency),
      ]);
      const calls = asksForCalls(books.documents, request)
        ? await ModelApprovals.load(books, agent.id, present(request.scopeDocumentId))
        : undefined;
      const hasTerms = (input.amount ?? input.duration_seconds) !== undefined;
      if (hasTerms && !(calls && wanted === 'approved')) {
        return refuse(
          'invalid_request',
          'amount, duration_seconds: apply only when model calls are approved; leave them out',
        );
      }
      return { request, attempts, means, calls };
    },
    decide(books, { request, attempts, means, calls }) {
      const status = asOf(request, books.now).approvalStatus;
      if (status === wanted) {
        return (
          refuseOtherTerms(books, request, input) ?? decisionView(books, request, attempts, true)
        );
      }
      if (status === 'expired') {
        return refuse('approval_expired', 'the request has expired; the agent must ask again');
      }
      if (status !== 'pending') {
        return refuse('approval_already_resolved', `the request was ${status}, which is final`);
      }
      // Approving model calls holds nothing, so only a freeze stands in its way.
      const mayBeBlocked = wanted === 'approved' && (!calls || means.frozen);
      const refusal = mayBeBlocked ? refuseObstacle(means, request) : undefined;
      if (refusal) return refusal;

      const changes = {
        approvalStatus: wanted,
        resolvedAt: books.now,
        resolvedBy: caller.actor,
      } as const;
      if (wanted === 'denied') {
        recordStep(books, request, {
          outcomes: ['human_declined'],
          changes: { ...changes, state: 'denied', dueAt: null },
        });
      } else if (calls) {
        calls.approve(request, approvalTermsOf(request, input), changes);
      } else {
        const outcomes = ['human_approved'] as const;
        placeHold(books, request, means.funds, { outcomes, changes, ttlSeconds: DAY_SECONDS });
      }
      return decisionView(books, request, attempts, false);
    },
  });
}

/** One that has already ended is answered as it stands. */
export function endApprovalOfCalls(caller: Caller, id: string): Command<Approval> {
  return command({
    lane: 'finalize',
    async load(books) {
      const request = await books.findOwn(authorizationById, id);
      if (!request?.approvalStatus) return NO_SUCH_APPROVAL;
      await loadRelated(books, request);
      return request;
    },
    decide(books, request) {
      if (!isApprovalOfCalls(request)) {
        return refuse(
          'approval_not_in_force',
          'only approved model calls can be ended; a request that still waits can be denied',
        );
      }
      if (asOf(request, books.now).state === 'authorized') {
        endApproval(books, request, caller.actor);
      }
      const approved = approvedFundsOf(books, request);
      return present(approvalView(books.documents, asOf(request, books.now), approved));
    },
  });
}

function refuseObstacle(means: Means, request: Authorization): HubuRefusal | undefined {
  const obstacle = findObstacle(means, request);
  if (!obstacle) return undefined;
  return refuse(
    means.frozen ? 'spending_frozen' : 'approval_budget_insufficient',
    `${obstacle.message}. The request stays pending: approve it after that, or deny it`,
    { limit_reached: obstacle.limit },
  );
}

/** A second approver must not believe that their own amount or time took effect. */
function refuseOtherTerms(
  books: Books,
  request: Authorization,
  input: ResolveApprovalInput,
): HubuRefusal | undefined {
  const approved = approvedFundsOf(books, request);
  if (!approved) return undefined;
  const [given, asked] = [approvedTerms(approved), approvalTermsOf(request, input)];
  if (given.amountUnits === asked.amountUnits && given.seconds === asked.seconds) return undefined;
  return refuse(
    'approval_already_resolved',
    'the request was approved for another amount or time; end that, and the agent asks again',
  );
}
