/** From least to most. */
export const ROLES = ['reader', 'user', 'admin', 'owner'] as const;

export type Role = (typeof ROLES)[number];

export function hasRole(held: Role, needed: Role): boolean {
  return ROLES.indexOf(held) >= ROLES.indexOf(needed);
}
