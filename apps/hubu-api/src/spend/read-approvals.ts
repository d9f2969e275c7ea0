import type { Approval, HubuRefusal } from '@hubu/contracts/hubu';
import type { Caller } from '../access/caller';
import { readFunds } from '../budgets/store';
import type { Authorization } from '../generated';
import { readSnapshot, type Hubu, type Snapshot } from '../hubu';
import { NO_SUCH_APPROVAL } from './approvals';
import { approvedBalanceId } from './states';
import { readAuthorization } from './store';
import { documentIdsOf } from './terms';
import { approvalView } from './views';

export function readApproval(
  hubu: Hubu,
  caller: Caller,
  id: string,
): Promise<Approval | HubuRefusal> {
  return readSnapshot(hubu, async (snapshot) => {
    const request = await readAuthorization(snapshot.reader, 'id', id, snapshot.now);
    if (!request || !caller.reaches(request)) return NO_SUCH_APPROVAL;
    return (await approvalViews(snapshot, request.ownerId, [request]))[0] ?? NO_SUCH_APPROVAL;
  });
}

export async function approvalViews(
  { reader, documents, now }: Snapshot,
  ownerId: string,
  requests: readonly Authorization[],
): Promise<Approval[]> {
  const balanceIds = requests.flatMap((request) => approvedBalanceId(request) ?? []);
  const [funds] = await Promise.all([
    balanceIds.length > 0 ? readFunds(reader, ownerId, balanceIds, now) : undefined,
    documents.load(requests.flatMap(documentIdsOf)),
  ]);
  return requests.flatMap(
    (request) =>
      approvalView(documents, request, funds?.get(approvedBalanceId(request) ?? '')) ?? [],
  );
}
