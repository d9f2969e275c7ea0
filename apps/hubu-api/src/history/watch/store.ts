import type { Reader } from '@hubu/database';
import type { Currency } from '../../generated';
import { letOthersRun } from '../../rollups/stream';
import { UNDENIED_STATES } from '../../spend/states';
import type { Selection } from '../selection';

export interface WatchedAgent {
  id: string;
  sequence: bigint;
  displayName: string;
  poolIds: string | null;
  /** The currency of its newest request, if that was denied. */
  deniedIn: Currency | null;
  /** 1 while a request in the watched currency waits for a person. */
  isWaiting: bigint | null;
}

const AGENTS_PER_SLICE = 250;

const UNDENIED = UNDENIED_STATES.map((state) => `'${state}'`).join(', ');

/** Each question about an agent is a few steps in one index, however long its history. */
const watchedAgents = (column: 'id' | 'ownerId'): string => `
  SELECT "id", "sequence", "displayName", "poolIds",
    (SELECT CASE WHEN EXISTS (
       SELECT 1 FROM "Authorization" later WHERE later."agentId" = agent."id"
         AND later."state" IN (${UNDENIED}) AND later."sequence" > denial."sequence"
     ) THEN NULL ELSE denial."currency" END
     FROM "Authorization" denial WHERE denial."agentId" = agent."id" AND denial."state" = 'denied'
     ORDER BY denial."sequence" DESC LIMIT 1) AS "deniedIn",
    (SELECT 1 FROM "Authorization" WHERE "agentId" = agent."id" AND "state" = 'needs_approval'
       AND "currency" = ? AND "dueAt" > ? ORDER BY "sequence" DESC LIMIT 1) AS "isWaiting"
  FROM "Agent" agent WHERE "${column}" = ? AND "sequence" > ?
  ORDER BY "sequence" LIMIT ${AGENTS_PER_SLICE}`;

/** In the order in which they registered. */
export async function readWatchedAgents(
  reader: Reader,
  { ownerId, agentId }: Pick<Selection, 'ownerId' | 'agentId'>,
  currency: Currency,
  now: Date,
): Promise<WatchedAgent[]> {
  const sql = watchedAgents(agentId ? 'id' : 'ownerId');
  const agents: WatchedAgent[] = [];
  for (;;) {
    const after = agents.at(-1)?.sequence ?? 0n;
    const slice = await reader.query<WatchedAgent>(sql, [currency, now, agentId ?? ownerId, after]);
    agents.push(...slice);
    if (slice.length < AGENTS_PER_SLICE) return agents;
    await letOthersRun();
  }
}
