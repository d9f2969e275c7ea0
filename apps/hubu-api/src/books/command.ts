import type { Refusal } from '@hubu/contracts';
import type { HubuRefusal } from '@hubu/contracts/hubu';
import type { Reader } from '@hubu/database';
import type { Books } from './books';

/** A change to one owner's books, in the two steps that come before its write. */
export interface Command<Result, Loaded = unknown> {
  /**
   * `spend` and `finalize` share batches, and `finalize` gets in when the queue is otherwise full.
   * `administer` runs alone, because it changes which rows other commands would have to load.
   */
  readonly lane: 'spend' | 'finalize' | 'administer';
  /** Whose books these are, for a caller that serves every owner. */
  findOwnerId?(reader: Reader): Promise<string | undefined>;
  /** Reads all that `decide` may need. It changes nothing, and may be run again. */
  load(books: Books): Promise<Loaded | HubuRefusal>;
  /** Applies the rules, without waiting. It refuses before its first change or not at all. */
  decide(books: Books, loaded: Loaded): Result | HubuRefusal;
}

/** Only infers the types. */
export function command<Loaded, Result>(
  steps: Command<Result, Loaded>,
): Command<Exclude<Result, Refusal>> {
  return steps as Command<Exclude<Result, Refusal>>;
}

export const EMPTY_COMMAND = command({
  lane: 'finalize',
  load: async () => null,
  decide: () => null,
});
