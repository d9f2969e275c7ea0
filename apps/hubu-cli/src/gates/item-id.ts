import { usageError } from '../frame/cli-error';

/** Only the id is taken from a link: an agent supplied it, so its host is never contacted. */
const ITEM =
  /^\W*(?:\S*\/confirm\/|hubu:public-operation:v1:)?([a-f0-9]{32}|[a-f0-9]{8}(?:-[a-f0-9]{4}){3}-[a-f0-9]{12})(?:\/?[?#]\S*)?\W*$/;

/** The id in a link, handle or id, pasted with any quotes, brackets or full stop around it. */
export function itemId(typed: string): string {
  const id = ITEM.exec(typed.toLowerCase())?.[1];
  if (id) return id;
  throw usageError(
    `"${typed.slice(0, 200)}" is not a whole confirm_url, operation_handle or id.`,
    'See what is waiting with "hubu approvals".',
  );
}
