import type { Reader, Transaction } from '@hubu/database';

/** Where a search looks. */
export interface Scope {
  groupIds: bigint[];
  /** Narrows it to these collections of those groups. */
  collectionIds?: bigint[];
  chunkCount: number;
}

export interface TextEntry {
  id: bigint;
  /** Separated by spaces. */
  tokens: string;
}

export interface SketchEntry {
  id: bigint;
  groupId: bigint;
  collectionId: bigint;
  sketch: Buffer;
}

/** The chunks that hold, of each of these sets, at least one token. */
type PostingList = readonly (readonly string[])[];

/** The database's own full-text and vector indexes: all that differs by engine. */
export interface SearchIndex {
  readonly vectorIndex: 'sqlite-vec' | 'pgvector' | 'scan';
  /** The most postings that one search reads. */
  readonly maxPostings: number;
  addText(transaction: Transaction, entries: readonly TextEntry[]): Promise<void>;
  /** Each must be exactly as it was added. */
  removeText(transaction: Transaction, entries: readonly TextEntry[]): Promise<void>;
  addSketches(transaction: Transaction, entries: readonly SketchEntry[]): Promise<void>;
  removeSketches(transaction: Transaction, ids: readonly bigint[]): Promise<void>;
  /** Each list's chunk ids. It reads them in order, and stops after `budget` ids in all. */
  postings(reader: Reader, lists: readonly PostingList[], budget: number): Promise<number[][]>;
  /** The chunks whose sketches differ least from this one. */
  nearest(snapshot: Reader, sketch: Buffer, scope: Scope, count: number): Promise<number[]>;
}
