import { Refusal } from '@hubu/contracts';
import type { HubuRefusal } from '@hubu/contracts/hubu';
import { createBatchWriter, type Driver, type Transaction } from '@hubu/database';
import { tables } from '../generated';
import { Books, type Batch } from './books';
import { mayHaveStepped } from './clock';
import type { Command } from './command';
import { Documents, type DocumentCache } from './documents';
import type { Sources } from './ids';
import { countOutcomes } from './outcome-metrics';
import type { Outcome } from './outcomes';
import { WorkingSet } from './working-set';

/** On whose behalf a command runs. */
export interface Principal {
  readonly ownerId: string;
  readonly allOwners?: boolean;
  /** Asks again under the lock, so that nothing is decided for a credential already revoked. */
  confirm?(books: Books): Promise<HubuRefusal | undefined>;
}

export interface Writer {
  /** Resolves once the command's changes are durable. */
  run<Result>(principal: Principal, command: Command<Result>): Promise<Result | HubuRefusal>;
  drain(): Promise<void>;
}

interface WriterOptions {
  database: Driver;
  documentCache: DocumentCache;
  sources: Sources;
  /** Runs first for each owner in a batch, to apply what has happened by itself since the last. */
  catchUp: Command<unknown>;
  /** Moves an owner from `leftAt` to a distant clock. Without it, their time never goes back. */
  followClock?(leftAt: Date, clock: Date): Command<unknown>;
}

interface Job {
  principal: Principal;
  command: Command<unknown>;
}

/** The one path by which money moves, or anything changes that a decision reads. */
export function createWriter(options: WriterOptions): Writer {
  let outcomes: Outcome[] = [];
  const batches = createBatchWriter<Job, unknown>({
    database: options.database,
    apply: (transaction, jobs) => applyBatch(transaction, jobs, options, (outcomes = [])),
    committed: () => countOutcomes(outcomes),
  });
  return {
    run: <Result>(principal: Principal, command: Command<Result>) =>
      batches.submit(
        { principal, command },
        // Revoking a runaway agent has to work while that agent fills the queue.
        { finalizing: command.lane !== 'spend', alone: command.lane === 'administer' },
      ) as Promise<Result | HubuRefusal>,
    drain: () => batches.drain(),
  };
}

async function applyBatch(
  transaction: Transaction,
  jobs: readonly Job[],
  { documentCache, sources, catchUp, followClock }: WriterOptions,
  outcomes: Outcome[],
): Promise<unknown[]> {
  const rows = new WorkingSet(transaction);
  const documents = new Documents(transaction, documentCache);
  const batch: Batch = { reader: transaction, rows, documents, sources, outcomes };

  const ownerIds = await Promise.all(jobs.map((job) => ownerIdOf(job, transaction)));
  const owners = await transaction.lock(tables.owner, [...new Set(ownerIds)]);
  const clock = new Date(sources.nowMs());
  for (const owner of owners) {
    if (!followClock || !mayHaveStepped(owner.changedAt, clock)) continue;
    // It is written apart, so that the commands load what it has changed.
    const own = { ...batch, rows: new WorkingSet(transaction) };
    const command = followClock(owner.changedAt, clock);
    own.rows.update(tables.owner, owner, { changedAt: clock });
    (await load(new Books(owner, own, clock), command)).decide();
    await own.rows.store();
  }
  const books = rows.adopt(tables.owner, owners).map((owner) => new Books(owner, batch, clock));
  const booksByOwner = new Map(books.map((each) => [each.owner.id, each]));

  const decisions = await Promise.all([
    ...books.map((each) => load(each, catchUp)),
    ...jobs.map(({ command, principal }, index) =>
      load(booksByOwner.get(ownerIds[index] as string) as Books, command, principal),
    ),
  ]);

  const results = decisions.map(({ books, decide }) => {
    const changesBefore = rows.changeCount;
    const result = decide();
    if (rows.changeCount === changesBefore) return result;
    if (result instanceof Refusal) throw new Error(`${result.code} came after a change`);
    books.update(tables.owner, books.owner, { changedAt: books.now });
    return result;
  });

  await Promise.all([documents.store(transaction), rows.store()]);
  return results.slice(books.length);
}

/** With nothing found, the command runs on the caller's own books and finds nothing there. */
function ownerIdOf({ principal, command }: Job, reader: Transaction): Promise<string> | string {
  return principal.allOwners && command.findOwnerId
    ? command.findOwnerId(reader).then((ownerId) => ownerId ?? principal.ownerId)
    : principal.ownerId;
}

async function load(
  books: Books,
  command: Command<unknown>,
  principal?: Principal,
): Promise<{ books: Books; decide(): unknown }> {
  const [revoked, loaded] = await Promise.all([principal?.confirm?.(books), command.load(books)]);
  const refusal = revoked ?? (loaded instanceof Refusal ? loaded : undefined);
  return { books, decide: () => refusal ?? command.decide(books, loaded) };
}
