import type { Refusal } from '@hubu/contracts';
import type { Edition } from './edition';

/* The rows that are not one model's. A model's key has a space in it, so it is none of these. */
export const UPDATE_KEY = 'source';
export const FEED_KEY = 'feed';
export const REFRESH_KEY = 'refresh';

export interface RefreshState {
  attemptedAtMs?: number;
  succeededAtMs?: number;
  /** Why the last attempt changed nothing. */
  problem?: string;
}

/** What the operator and the feed have laid over the bundled prices. */
export interface PriceSettings {
  readonly edition: Edition;
  readonly refreshState: RefreshState;
  /** Edits one row under its lock. Null stands for nothing set. */
  change<Value>(
    key: string,
    edit: (stored: Value | null) => Value | null | Refusal,
  ): Promise<Refusal | undefined>;
}
