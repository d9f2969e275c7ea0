import { createHash } from 'node:crypto';

const SEPARATOR = '__';
/** Clients add a prefix of their own, and stop at 64. */
const MAX_LENGTH = 48;
const HASH_LENGTH = 8;

/** A name that clients take. It depends on nothing but these two, so it never moves. */
export function fullToolName(namespace: string, tool: string): string {
  const name = namespace + SEPARATOR + tool;
  const plain = name.replace(/[^\w-]/g, '_');
  if (plain === name && name.length <= MAX_LENGTH) return name;
  const hash = createHash('sha256').update(tool).digest('hex').slice(0, HASH_LENGTH);
  return `${plain.slice(0, MAX_LENGTH - HASH_LENGTH - 1)}_${hash}`;
}

/** A namespace holds no underscore, so the first separator ends it. */
export function namespaceOf(fullName: string): string {
  return fullName.slice(0, Math.max(fullName.indexOf(SEPARATOR), 0));
}
