import type { Reader } from '@hubu/database';
import type { Authorization, Transition } from '../generated';

const COLUMNS = [
  'id',
  'agentId',
  'createdAt',
  'amountUnits',
  'currency',
  'merchant',
  'category',
  'provisionalPrice',
  'scopeDocumentId',
  'rulingDocumentId',
] as const;

/** What a policy was asked, and what it said. SQLite gives a time or a boolean as a number. */
export type PastRequest = Pick<Authorization, (typeof COLUMNS)[number]> &
  Pick<Transition, 'sequence'>;

// The journal's order never changes, while an authorization moves between its indexes.
const firstSteps = (column: 'ownerId' | 'agentId'): string => `
  SELECT step."sequence", ${COLUMNS.map((column) => `asked."${column}"`).join(', ')}
  FROM "Transition" step JOIN "Authorization" asked ON asked."id" = step."authorizationId"
  WHERE step."${column}" = ? AND step."sequence" > ? AND step."sequence" <= ?
    AND step."earlierAttemptOutcomes" = 0
  ORDER BY step."sequence" DESC LIMIT ?`;

/** The newest `take` in a span of the journal, of one agent or else of all the owner's. */
export function readPastRequests(
  reader: Reader,
  { ownerId, agentId }: { ownerId: string; agentId: string | undefined },
  afterSequence: number,
  throughSequence: number,
  take: number,
): Promise<PastRequest[]> {
  const sql = firstSteps(agentId ? 'agentId' : 'ownerId');
  return reader.query(sql, [agentId ?? ownerId, afterSequence, throughSequence, take]);
}

/** The agents that have a policy of their own, other than the one with this key. */
export async function readOtherwiseGoverned(
  reader: Reader,
  ownerId: string,
  key: string,
): Promise<Set<string>> {
  const agents = await reader.query<{ id: string }>(
    `SELECT agent."id" FROM "Agent" agent JOIN "Policy" own ON own."id" = agent."policyId"
     WHERE agent."ownerId" = ? AND own."declarativeKey" <> ?`,
    [ownerId, key],
  );
  return new Set(agents.map(({ id }) => id));
}
