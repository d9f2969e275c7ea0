import type { Cli } from '../frame/cli';

export function noteNextPage({ out }: Cli, { next_cursor }: { next_cursor: string | null }): void {
  if (next_cursor) out.note(`There are more. Repeat the command with: --cursor ${next_cursor}`);
}
