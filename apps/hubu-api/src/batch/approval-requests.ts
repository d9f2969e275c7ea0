import type { ExecutionScope } from '@hubu/contracts/hubu';
import type { Books } from '../books/books';
import { documentOf } from '../books/documents';
import type { Authorization } from '../generated';
import { releaseHold } from '../spend/hold';
import { expireRequest } from '../spend/lapse';
import { asOf } from '../spend/states';
import { loadRelated, authorizationsInScope } from '../spend/store';

/**
 * What an agent has asked a person about one model, and not yet used. An SDK cannot name an
 * approval when it calls again, so these are matched by agent and model.
 */
export class ApprovalRequests {
  private constructor(
    private readonly books: Books,
    private readonly liveLists: readonly Authorization[][],
  ) {}

  static async load(
    books: Books,
    agentId: string,
    scope: ExecutionScope,
  ): Promise<ApprovalRequests> {
    const { id } = documentOf(scope);
    const lists = await Promise.all([
      books.findAll(authorizationsInScope, agentId, 'needs_approval', id),
      books.findAll(authorizationsInScope, agentId, 'authorized', id),
    ]);
    const stored = lists.flat();
    if (stored.length > 0) await Promise.all(stored.map((each) => loadRelated(books, each)));
    return new ApprovalRequests(books, lists);
  }

  pendingFor(units: bigint): Authorization | undefined {
    return this.inState('needs_approval').find(({ amountUnits }) => amountUnits >= units);
  }

  /** The smallest approval that covers the amount. */
  approvedFor(units: bigint): Authorization | undefined {
    return this.inState('authorized')
      .filter(({ amountUnits, approvalStatus }) => approvalStatus && amountUnits >= units)
      .sort((left, right) => Number(left.amountUnits - right.amountUnits))[0];
  }

  /** Makes room for a larger request, so that an agent that retries leaves a person just one. */
  withdrawPending(): void {
    for (const request of this.inState('needs_approval')) expireRequest(this.books, request);
  }

  /** Approvals that the call outgrew would otherwise tie up the budget for a day. */
  releaseApprovedBelow(units: bigint): void {
    for (const request of this.inState('authorized')) {
      if (!request.approvalStatus || request.amountUnits >= units) continue;
      releaseHold(this.books, request, { outcomes: ['authorization_released'] });
    }
  }

  private inState(state: Authorization['state']): Authorization[] {
    return this.liveLists.flat().filter((each) => asOf(each, this.books.now).state === state);
  }
}
