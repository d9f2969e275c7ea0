import type { z } from 'zod';

export interface MemoryToolContract {
  readonly description: string;
  /** `read` is for every role, `write` for users and above, and `admin` for admins and owners. */
  readonly needs: 'read' | 'write' | 'admin';
  /** What it removes cannot be brought back. */
  readonly destructive?: boolean;
  readonly input: z.ZodType;
  readonly output: z.ZodType;
}

export type MemoryToolTable = Readonly<Record<string, MemoryToolContract>>;

/** The least role for each need. */
export const MEMORY_ROLES = { read: 'reader', write: 'user', admin: 'admin' } as const;

export function memoryAnnotations({ needs, destructive = false }: MemoryToolContract): object {
  return { readOnlyHint: needs === 'read', destructiveHint: destructive, openWorldHint: false };
}
