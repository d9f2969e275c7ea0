import type { User } from '@hubu/contracts/hubu';
import type { Owner } from '../generated';

export function userView({ id, username, displayName, email }: Owner): User {
  return { user_id: id, username, display_name: displayName, email };
}
