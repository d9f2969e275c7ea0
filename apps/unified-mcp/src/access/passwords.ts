import { randomBytes, scrypt, timingSafeEqual } from 'node:crypto';
import PQueue from 'p-queue';

const COST = { N: 2 ** 15, r: 8, p: 3, maxmem: 64 * 2 ** 20 };
const KEY_BYTES = 32;

/** One at a time, so that sign-ins cannot take every thread that files and name lookups need. */
const hashing = new PQueue({ concurrency: 1 });

export async function hashPassword(password: string): Promise<string> {
  const salt = randomBytes(16).toString('base64url');
  return `scrypt.${salt}.${(await derive(password, salt)).toString('base64url')}`;
}

/** Takes as long without a hash, so that its time does not tell who is a member. */
export async function isPassword(password: string, hash: string | null): Promise<boolean> {
  const [, salt = '', key] = hash?.split('.') ?? [];
  const derived = await derive(password, salt);
  return key !== undefined && timingSafeEqual(derived, Buffer.from(key, 'base64url'));
}

function derive(password: string, salt: string): Promise<Buffer> {
  const work = (): Promise<Buffer> =>
    new Promise((resolve, reject) =>
      // Keyboards differ in how they compose the same accented letter.
      scrypt(password.normalize('NFKC'), salt, KEY_BYTES, COST, (error, key) =>
        error ? reject(error) : resolve(key),
      ),
    );
  return hashing.add(work, { throwOnTimeout: true });
}
