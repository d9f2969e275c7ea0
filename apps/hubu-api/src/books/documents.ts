import { hash } from 'node:crypto';
import type { Reader, Transaction } from '@hubu/database';
import { parseJson, stringifyJson } from '@hubu/json';
import { LRUCache } from 'lru-cache';
import { tables, type Document } from '../generated';

/** Committed documents. They never change, so this is never stale. */
export type DocumentCache = LRUCache<string, object>;

const CACHE_CHARACTERS = 8_000_000;
const ID_LENGTH = 32;

const digests = new WeakMap<object, Document>();

export function documentId(json: string): string {
  return hash('sha256', json, 'base64url').slice(0, ID_LENGTH);
}

export function createDocumentCache(): DocumentCache {
  return new LRUCache({ max: 20_000, maxSize: CACHE_CHARACTERS });
}

/** A value as it is stored. For the same object, the work is done once. */
export function documentOf(value: object): Document {
  let document = digests.get(value);
  if (!document) {
    const json = stringifyJson(value);
    document = { id: documentId(json), json };
    digests.set(value, document);
  }
  return document;
}

/** The documents of one batch or one read. Their values are shared, so never change one. */
export class Documents {
  private readonly values = new Map<string, object>();
  private readonly added: Document[] = [];

  constructor(
    private readonly reader: Reader,
    private readonly cache: DocumentCache,
  ) {}

  async load(ids: readonly (string | null | undefined)[]): Promise<void> {
    const missing = new Set<string>();
    for (const id of ids) {
      if (!id || this.values.has(id)) continue;
      const cached = this.cache.get(id);
      if (cached) this.values.set(id, cached);
      else missing.add(id);
    }
    if (missing.size === 0) return;

    const keys = [...missing].map((id) => [id]);
    for (const { id, json } of await this.reader.find(tables.document, ['id'], keys)) {
      const value = parseJson(json) as object;
      this.values.set(id, value);
      this.cache.set(id, value, { size: json.length });
    }
  }

  /** A document that was loaded or added. */
  get<Value>(id: string): Value {
    const value = this.values.get(id);
    if (!value) throw new Error(`document ${id} was not loaded`);
    return value as Value;
  }

  /** Gives the document's id. It is stored with the batch, unless it is there already. */
  add(value: object): string {
    const document = documentOf(value);
    if (!this.values.has(document.id)) {
      this.values.set(document.id, value);
      if (!this.cache.has(document.id)) this.added.push(document);
    }
    return document.id;
  }

  async store(transaction: Transaction): Promise<void> {
    // Other owners may be adding the same ones, and one order for all prevents a deadlock.
    const rows = this.added.sort((left, right) => (left.id < right.id ? -1 : 1));
    await transaction.insert(tables.document, rows, { skipExisting: true });
  }
}
