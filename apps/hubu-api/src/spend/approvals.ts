import type { Approval, Decision, HubuRefusal, ResolveApprovalInput } from '@hubu/contracts/hubu';
import type { Caller } from '../access/caller';
import { agentById } from '../agents/store';
import { command, type Command } from '../books/command';
import { present } from '../books/present';
import { notFound, refuse } from '../books/refusals';
import { readSnapshot, type Hubu } from '../hubu';
import { decisionView } from './decision-view';
import { placeHold } from './hold';
import { DAY_SECONDS } from './leases';
import { findObstacle, loadMeans } from './means';
import { recordStep } from './record-step';
import { asOf } from './states';
import { authorizationById, loadAttempts, readAuthorization } from './store';
import { documentIdsOf } from './terms';
import { approvalView } from './views';

const NOT_FOUND = notFound('approval', 'approval_request_id');

export function resolveApproval(caller: Caller, input: ResolveApprovalInput): Command<Decision> {
  const wanted = input.decision === 'approve' ? 'approved' : 'denied';
  return command({
    lane: 'spend',
    async load(books) {
      const request = await books.findOwn(authorizationById, input.approval_request_id);
      if (!request?.approvalStatus) return NOT_FOUND;
      const agent = present(await books.findOwn(agentById, request.agentId));
      const [attempts, means] = await Promise.all([
        loadAttempts(books, agent.id, request.operationKey),
        loadMeans(books, agent, request.currency),
      ]);
      return { request, attempts, means };
    },
    decide(books, { request, attempts, means }) {
      const status = asOf(request, books.now).approvalStatus;
      if (status === wanted) return decisionView(books, request, attempts, true);
      if (status === 'expired') {
        return refuse('approval_expired', 'the request has expired; the agent must ask again');
      }
      if (status !== 'pending') {
        return refuse('approval_already_resolved', `the request was ${status}, which is final`);
      }
      const obstacle = wanted === 'approved' ? findObstacle(means, request) : undefined;
      if (obstacle) {
        return refuse(
          means.frozen ? 'spending_frozen' : 'approval_budget_insufficient',
          `${obstacle.message}. The request stays pending: approve it after that, or deny it`,
          { limit_reached: obstacle.limit },
        );
      }

      const changes = {
        approvalStatus: wanted,
        resolvedAt: books.now,
        resolvedBy: caller.actor,
      } as const;
      if (wanted === 'approved') {
        const outcomes = ['human_approved'] as const;
        placeHold(books, request, means.funds, { outcomes, changes, ttlSeconds: DAY_SECONDS });
      } else {
        recordStep(books, request, {
          outcomes: ['human_declined'],
          changes: { ...changes, state: 'denied', dueAt: null },
        });
      }
      return decisionView(books, request, attempts, false);
    },
  });
}

export function readApproval(
  hubu: Hubu,
  caller: Caller,
  id: string,
): Promise<Approval | HubuRefusal> {
  return readSnapshot(hubu, async ({ reader, documents, now }) => {
    const request = await readAuthorization(reader, 'id', id, now);
    if (!request || !caller.reaches(request)) return NOT_FOUND;
    await documents.load(documentIdsOf(request));
    return approvalView(documents, request) ?? NOT_FOUND;
  });
}
