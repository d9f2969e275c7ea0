import type { Value } from '@hubu/database';
import type { Span } from './timeline';

export interface Dated {
  createdAt: Date;
  id: string;
}

/** Up to `take` rows of a span: those with the highest numbers, or the newest. */
export interface Slice extends Span {
  take: number;
  olderThan?: Dated;
  /** No index has this order, so it is for short spans. */
  byTime?: boolean;
}

export function newestFirst(left: Dated, right: Dated): number {
  return Number(right.createdAt) - Number(left.createdAt) || (left.id < right.id ? 1 : -1);
}

/** What follows a query's other conditions, and its parameters. */
export function sliceClauses(
  column: 'position' | 'sequence',
  { after, through, olderThan, byTime, take }: Slice,
): [sql: string, parameters: Value[]] {
  return [
    `AND "${column}" > ? AND "${column}" <= ? ${olderThan ? 'AND ("createdAt", "id") < (?, ?)' : ''}
     ORDER BY ${byTime ? '"createdAt" DESC, "id"' : `"${column}"`} DESC LIMIT ?`,
    [after, through, ...(olderThan ? [olderThan.createdAt, olderThan.id] : []), take],
  ];
}

/** The `take` rows with the highest numbers below `before`. */
export function sliceBelow(before: bigint | number, take: number): Slice {
  return { after: 0, through: Math.min(Number(before) - 1, Number.MAX_SAFE_INTEGER), take };
}
