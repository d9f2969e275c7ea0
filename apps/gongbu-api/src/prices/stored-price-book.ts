import { Refusal } from '@hubu/contracts';
import type { PriceSource } from '@hubu/contracts/gongbu';
import type { Driver } from '@hubu/database';
import { repeat, type Logger } from '@hubu/service';
import { tables } from '../generated';
import { Edition, type OwnPrice } from './edition';
import { ListPrices, readBundledSource } from './list-prices';
import type { ModelPrice, PriceBook } from './price-book';

/** The row of newer data. A model's key has a space in it, so it cannot be this one. */
export const SOURCE_KEY = 'source';

const REPLICA_POLL_MS = 1000;

/** The price book in memory, kept in step with what the operator has stored. */
export class StoredPriceBook implements PriceBook {
  edition: Edition;
  readonly stop: () => Promise<void>;
  private readonly revisions = new Map<string, number>();
  private refreshing = Promise.resolve();

  private constructor(
    private readonly database: Driver,
    readonly bundled: PriceSource,
    logger: Logger,
  ) {
    this.edition = new Edition(new ListPrices(bundled, null), new Map());
    // A SQLite file has one process, which makes every change itself.
    this.stop =
      database.engine === 'sqlite'
        ? () => this.refreshing
        : repeat({ name: 'prices', pauseMs: REPLICA_POLL_MS, logger }, () => this.refresh());
  }

  static async open(database: Driver, logger: Logger): Promise<StoredPriceBook> {
    const book = new StoredPriceBook(database, await readBundledSource(), logger);
    await book.refresh();
    return book;
  }

  find(provider: string, model: string, at: Date): ModelPrice | undefined {
    return this.edition.find(provider, model, at);
  }

  models(provider: string, at: Date): string[] {
    return this.edition.models(provider, at);
  }

  /** Edits one row under its lock. Null stands for nothing set. */
  async change<Value>(
    key: string,
    edit: (stored: Value | null) => Value | null | Refusal,
  ): Promise<Refusal | undefined> {
    const refusal = await this.database.transact(async (transaction) => {
      const blank = { key, json: 'null', revision: 0 };
      await transaction.insert(tables.priceSetting, [blank], { skipExisting: true });
      const [stored = blank] = await transaction.lock(tables.priceSetting, [key]);
      const edited = edit(JSON.parse(stored.json));
      if (edited instanceof Refusal) return edited;
      const row = { key, json: JSON.stringify(edited), revision: stored.revision + 1 };
      await transaction.update(tables.priceSetting, [row], ['json', 'revision']);
      return undefined;
    });
    await this.refresh();
    return refusal;
  }

  /** One at a time, so that an older read never replaces a newer one. */
  private refresh(): Promise<void> {
    const refreshed = this.refreshing.then(() => this.readChanges());
    this.refreshing = refreshed.catch(() => undefined);
    return refreshed;
  }

  private async readChanges(): Promise<void> {
    const { reader } = this.database;
    const stored = await reader.query<{ key: string; revision: number | bigint }>(
      'SELECT "key", "revision" FROM "PriceSetting"',
    );
    const stale = stored.filter(
      ({ key, revision }) => Number(revision) !== (this.revisions.get(key) ?? 0),
    );
    if (stale.length === 0) return;

    const keys = stale.map(({ key }) => [key]);
    let { list } = this.edition;
    const ownPrices = new Map<string, OwnPrice>(this.edition.ownPrices);
    for (const { key, json, revision } of await reader.find(tables.priceSetting, ['key'], keys)) {
      const value = JSON.parse(json);
      if (key === SOURCE_KEY) list = new ListPrices(this.bundled, value);
      else if (value) ownPrices.set(key, value);
      else ownPrices.delete(key);
      this.revisions.set(key, revision);
    }
    this.edition = new Edition(list, ownPrices);
  }
}
