import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Driver, Reader, Transaction } from '@hubu/database';
import { tables, type JournalBlock, type LedgerRollup } from '../generated';
import { newBlocks } from './journal-blocks';
import { readLedgerTotals, storeLedgerRollups } from './ledger-totals';
import { letOthersRun, type Stream } from './stream';

export const FOLD_PAUSE_MS = 1000;

/** How many new rows a stream gathers before it is folded, and so about how many a read sums. */
interface FoldSizes {
  transitions: number;
  postings: number;
}

const FOLD_SIZES: FoldSizes = { transitions: 256, postings: 64 };
const STREAMS_PER_SEARCH = 100;
const ROWS_PER_COMMIT = 64;

const HOLDERS = { ownerId: 'Owner', agentId: 'Agent', budgetId: 'Budget' } as const;

const SOURCES = {
  transitions: {
    table: 'Transition',
    order: 'sequence',
    folded: 'SELECT MAX("throughSequence") FROM "JournalBlock"',
    columns: ['ownerId', 'agentId'],
  },
  postings: {
    table: 'Posting',
    order: 'position',
    folded: 'SELECT "position" FROM "LedgerRollup"',
    columns: ['ownerId', 'agentId', 'budgetId'],
  },
} as const;

/**
 * Gives the job that brings the rollups up to date. It takes no owner's lock, and any number of
 * replicas may run it at once.
 */
export function createFolding(
  database: Driver,
  sizes = FOLD_SIZES,
): (signal?: AbortSignal) => Promise<void> {
  const { reader } = database;
  /** How much each owner had written when it was last folded. */
  const foldedAt = new Map<string, bigint>();

  async function* ledgerRollups(ownerId: string): AsyncGenerator<LedgerRollup> {
    for await (const stream of streamsBehind(reader, ownerId, 'postings', sizes)) {
      const { tally, position } = await readLedgerTotals(reader, stream);
      yield { streamId: stream.id, position, tally: tally.toStored() };
    }
  }

  async function* journalBlocks(ownerId: string): AsyncGenerator<JournalBlock> {
    for await (const stream of streamsBehind(reader, ownerId, 'transitions', sizes)) {
      yield* newBlocks(reader, stream, sizes.transitions);
    }
  }

  return async (signal) => {
    const owners = await reader.query<{ id: string; written: bigint }>(
      'SELECT "id", "sequence" + "postingCount" AS "written" FROM "Owner"',
    );
    for (const { id, written } of owners) {
      if (signal?.aborted || written - (foldedAt.get(id) ?? 0n) < sizes.postings) continue;
      await storeAll(database, ledgerRollups(id), storeLedgerRollups, signal);
      await storeAll(database, journalBlocks(id), storeBlocks, signal);
      foldedAt.set(id, written);
    }
  };
}

function storeBlocks(transaction: Transaction, blocks: readonly JournalBlock[]): Promise<void> {
  return transaction.insert(tables.journalBlock, blocks, { skipExisting: true });
}

/** A commit waits for the disk in the writer's queue, so many rows share each. */
async function storeAll<Row>(
  database: Driver,
  rows: AsyncIterable<Row>,
  store: (transaction: Transaction, rows: readonly Row[]) => Promise<void>,
  signal?: AbortSignal,
): Promise<void> {
  const waiting: Row[] = [];
  const commit = (): Promise<void> =>
    database.transact((transaction) => store(transaction, waiting.splice(0)));
  for await (const row of rows) {
    if (waiting.push(row) === ROWS_PER_COMMIT) await commit();
    if (signal?.aborted) break;
    // A row is little work, and any longer pause would let busy writers get ahead for good.
    await nextTurn();
  }
  if (waiting.length > 0) await commit();
}

/** The owner's streams that have gathered enough rows to be folded. */
async function* streamsBehind(
  reader: Reader,
  ownerId: string,
  source: keyof FoldSizes,
  sizes: FoldSizes,
): AsyncGenerator<Stream> {
  const { table, order, folded, columns } = SOURCES[source];
  for (const column of columns) {
    const sql = `
      SELECT "id", "sequence",
        (SELECT "${order}" FROM "${table}" WHERE "${column}" = holder."id"
           AND "${order}" > COALESCE((${folded} WHERE "streamId" = holder."id"), 0)
         ORDER BY "${order}" LIMIT 1 OFFSET ?) AS "filledAt"
      FROM "${HOLDERS[column]}" holder
      WHERE "${column === 'ownerId' ? 'id' : 'ownerId'}" = ? AND "sequence" > ?
      ORDER BY "sequence" LIMIT ${STREAMS_PER_SEARCH}`;
    let after: bigint | undefined = 0n;
    while (after !== undefined) {
      const holders: { id: string; sequence: bigint; filledAt: bigint | null }[] =
        await reader.query(sql, [sizes[source] - 1, ownerId, after]);
      for (const { id, filledAt } of holders) if (filledAt) yield { column, id };
      after = holders[STREAMS_PER_SEARCH - 1]?.sequence;
      await letOthersRun();
    }
  }
}
