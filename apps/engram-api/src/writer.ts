import { createBatchWriter, type Driver, type Transaction } from '@hubu/database';
import { tables } from './generated';

export const INSTALLATION_ID = 'engram';

/** A waiting write holds its whole document. */
const CAPACITY = 512;

export interface Turn {
  transaction: Transaction;
  /** A number that nothing else has had or will have. */
  nextNumber(): bigint;
}

type Work<Result> = (turn: Turn) => Promise<Result>;

/**
 * Runs `work` with no other write under way at any replica, and resolves once it is durable. It may
 * run twice, and it must refuse before it changes anything.
 */
export type Write = <Result>(work: Work<Result>) => Promise<Result>;

export function createWriter(database: Driver): { write: Write; drain(): Promise<void> } {
  const writer = createBatchWriter<Work<unknown>, unknown>({
    database,
    capacity: CAPACITY,
    async apply(transaction, works) {
      const [installation] = await transaction.lock(tables.installation, [INSTALLATION_ID]);
      if (!installation) throw new Error('the Installation row is missing');
      const turn = { transaction, nextNumber: () => ++installation.lastNumber };
      const results = [];
      for (const work of works) results.push(await work(turn));
      await transaction.update(tables.installation, [installation], ['lastNumber']);
      return results;
    },
  });
  return {
    write: <Result>(work: Work<Result>) => writer.submit(work) as Promise<Result>,
    drain: () => writer.drain(),
  };
}
