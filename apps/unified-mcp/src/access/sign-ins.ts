import { hashToken, newToken } from '@hubu/service';
import { v7 as uuid } from 'uuid';
import type { PrismaClient } from '../generated';

/** Signs a member in, inside the caller's transaction, and gives the secret. */
export async function createSignIn(
  prisma: PrismaClient,
  memberId: string,
  { secret = newToken('hubu_signin'), expiresAt }: { secret?: string; expiresAt?: Date } = {},
): Promise<string> {
  await prisma.signIn.create({
    data: { id: uuid(), memberId, tokenHash: hashToken(secret), createdAt: new Date(), expiresAt },
  });
  return secret;
}
