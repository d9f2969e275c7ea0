import { createBatchWriter, type SubmitOptions } from './batch-writer';
import type { Driver, Transaction } from './database';

type Work<Result> = (transaction: Transaction) => Promise<Result>;

export interface GroupCommit {
  /** Runs `work` in a transaction shared with others, and resolves once that is durable. */
  write<Result>(work: Work<Result>, options?: SubmitOptions): Promise<Result>;
  drain(): Promise<void>;
}

/**
 * The batching writer for writes that need no common working set. Each piece of work sees those
 * before it. It may run twice, so it must change nothing outside the transaction.
 */
export function createGroupCommit(database: Driver): GroupCommit {
  const writer = createBatchWriter<Work<unknown>, unknown>({
    database,
    async apply(transaction, works) {
      const results: unknown[] = [];
      for (const work of works) results.push(await work(transaction));
      return results;
    },
  });
  return {
    write: <Result>(work: Work<Result>, options?: SubmitOptions) =>
      writer.submit(work, options) as Promise<Result>,
    drain: () => writer.drain(),
  };
}
