import type { IdPrefix } from '@hubu/contracts/hubu';
import type { Reader, Table, Value } from '@hubu/database';
import { tables, type Owner } from '../generated';
import type { Documents } from './documents';
import type { Sources } from './ids';
import type { Lookup } from './lookup';
import type { Outcome } from './outcomes';
import type { WorkingSet } from './working-set';

interface Owned {
  ownerId: string;
}

/** What the owners of one batch share. */
export interface Batch {
  reader: Reader;
  rows: WorkingSet;
  documents: Documents;
  sources: Sources;
  /** Counted in the metrics once the batch is durable. */
  outcomes: Outcome[];
}

/**
 * One locked owner's part of a batch. The asynchronous methods are for loading and the others for
 * deciding. A row changes only through `update`.
 */
export class Books {
  /** Read after the lock was taken, and never before the owner's last change or rewind. */
  readonly now: Date;
  readonly documents: Documents;
  /** For a load that only looks. What it reads is no part of the working set. */
  readonly reader: Reader;

  constructor(
    readonly owner: Owner,
    private readonly batch: Batch,
    clock: Date,
  ) {
    this.now = clock > owner.changedAt ? clock : owner.changedAt;
    this.documents = batch.documents;
    this.reader = batch.reader;
  }

  /** One row by a unique key. Another owner's is as absent as one that does not exist. */
  async findOwn<Row extends Owned>(lookup: Lookup<Row>, ...key: Value[]): Promise<Row | undefined> {
    const [row] = await this.batch.rows.find(lookup, key);
    return row?.ownerId === this.owner.id ? row : undefined;
  }

  /**
   * A live list, which gains the rows that earlier commands insert. It is not narrowed to the
   * owner, so the key must come from one of their rows, or be meant to span owners.
   */
  findAll<Row>(lookup: Lookup<Row>, ...key: Value[]): Promise<Row[]> {
    return this.batch.rows.find(lookup, key);
  }

  /**
   * What `findAll` gave for this key. For a key that this batch made, and so nobody could load,
   * it is the rows that the batch has inserted under it.
   */
  known<Row>(lookup: Lookup<Row>, ...key: Value[]): Row[] {
    return this.batch.rows.known(lookup, key);
  }

  /** For a range or an order. It does not see what the batch inserts. */
  async select<Row>(table: Table<Row>, clauses: string, parameters: Value[]): Promise<Row[]> {
    return this.batch.rows.adopt(table, await this.batch.reader.select(table, clauses, parameters));
  }

  /** A row that was loaded or inserted, by its primary key. */
  get<Row>(table: Table<Row>, id: string): Row {
    return this.batch.rows.get(table, id);
  }

  /** For a row that `findAll` did not find. All who draft it share it, and an update stores it. */
  draft<Row>(table: Table<Row>, blank: Row): Row {
    return this.batch.rows.draft(table, blank);
  }

  insert<Row>(table: Table<Row>, row: Row): Row {
    this.batch.rows.insert(table, row);
    return row;
  }

  update<Row>(table: Table<Row>, row: Row, changes: Partial<Row>): void {
    this.batch.rows.update(table, row, changes);
  }

  count(outcomes: readonly Outcome[]): void {
    this.batch.outcomes.push(...outcomes);
  }

  nextSequence(): bigint {
    const sequence = this.owner.sequence + 1n;
    this.update(tables.owner, this.owner, { sequence });
    return sequence;
  }

  secondsFromNow(seconds: number): Date {
    return new Date(this.now.getTime() + seconds * 1000);
  }

  newUuid(): string {
    return this.batch.sources.uuid();
  }

  newId(prefix: IdPrefix): string {
    return this.batch.sources.publicId(prefix);
  }
}
