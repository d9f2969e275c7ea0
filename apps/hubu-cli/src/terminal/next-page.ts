import type { Output } from './output';

export function noteNextPage(
  { out }: { out: Output },
  { next_cursor }: { next_cursor: string | null },
): void {
  if (next_cursor) out.note(`There are more. Repeat the command with: --cursor ${next_cursor}`);
}
