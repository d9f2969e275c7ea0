import type { Member } from '../generated';

/** How messages and the audit trail name a member. */
export function labelOf({ email, name }: Member): string {
  return email ?? name;
}
