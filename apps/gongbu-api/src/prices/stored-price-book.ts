import { Refusal } from '@hubu/contracts';
import type { PriceSource } from '@hubu/contracts/gongbu';
import type { Driver } from '@hubu/database';
import { repeat, type Logger } from '@hubu/service';
import PQueue from 'p-queue';
import { editRow } from '../edit-row';
import { tables } from '../generated';
import { Edition, type OwnPrice } from './edition';
import { ListPrices, readBundledSource } from './list-prices';
import type { ModelPrice, PriceBook } from './price-book';
import { readChangedSettings } from './store';

/** The row of newer data. A model's key has a space in it, so it cannot be this one. */
export const SOURCE_KEY = 'source';

const REPLICA_POLL_MS = 1000;

/** The price book in memory, kept in step with what the operator has stored. */
export class StoredPriceBook implements PriceBook {
  edition: Edition;
  readonly stop: () => Promise<void>;
  private readonly revisions = new Map<string, number>();
  /** One at a time, so that an older read never replaces a newer one. */
  private readonly refreshes = new PQueue({ concurrency: 1 });

  private constructor(
    private readonly database: Driver,
    readonly bundled: PriceSource,
    logger: Logger,
  ) {
    this.edition = new Edition(new ListPrices(bundled, null), new Map());
    // A SQLite file has one process, which makes every change itself.
    this.stop =
      database.engine === 'sqlite'
        ? () => this.refreshes.onIdle()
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

  priceForCall(provider: string, model: string, at: Date): ModelPrice | undefined {
    return this.edition.priceForCall(provider, model, at);
  }

  learn(): Promise<void> {
    return this.refresh();
  }

  models(provider: string, at: Date): string[] {
    return this.edition.models(provider, at);
  }

  /** Edits one row under its lock. Null stands for nothing set. */
  async change<Value>(
    key: string,
    edit: (stored: Value | null) => Value | null | Refusal,
  ): Promise<Refusal | undefined> {
    const blank = { key, json: 'null', revision: 0 };
    const row = await editRow(this.database, tables.priceSetting, blank, ({ json, revision }) => {
      const edited = edit(JSON.parse(json));
      if (edited instanceof Refusal) return edited;
      return { key, json: JSON.stringify(edited), revision: revision + 1 };
    });
    await this.refresh();
    return row instanceof Refusal ? row : undefined;
  }

  private refresh(): Promise<void> {
    return this.refreshes.add(() => this.readChanges());
  }

  private async readChanges(): Promise<void> {
    const changed = await readChangedSettings(this.database.reader, this.revisions);
    if (changed.length === 0) return;

    let { list } = this.edition;
    const ownPrices = new Map<string, OwnPrice>(this.edition.ownPrices);
    for (const { key, json } of changed) {
      const value = JSON.parse(json);
      if (key === SOURCE_KEY) list = new ListPrices(this.bundled, value);
      else if (value) ownPrices.set(key, value);
      else ownPrices.delete(key);
    }
    this.edition = new Edition(list, ownPrices);
    for (const { key, revision } of changed) this.revisions.set(key, revision);
  }
}
