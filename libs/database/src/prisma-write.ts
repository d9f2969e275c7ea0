import type { PrismaClientBase } from './database';

const LIMITS = { maxWait: 10_000, timeout: 30_000 };

export function prismaWrite<Client, Result>(
  client: Client & PrismaClientBase,
  work: (prisma: Client) => Promise<Result>,
): Promise<Result> {
  return client.$transaction(work, LIMITS) as Promise<Result>;
}
