import { Refusal } from '@hubu/contracts';
import { hashToken, newToken } from '@hubu/service';
import { RateLimiterMemory } from 'rate-limiter-flexible';
import { joinHalves, sessionCookie, sessionSecret } from '../access/session-cookie';
import { createSignIn } from '../access/sign-ins';
import type { HubDatabase } from '../database';
import type { HubHandlers } from '../http';
import type { Surroundings } from '../parts';

const LINK_LIFE_MS = 15 * 60_000;
const SESSION_LIFE_MS = 7 * 86_400_000;
const FAILED_ATTEMPTS = { points: 10, duration: 60 };

const BAD_LINK = new Refusal(
  'sign_in_link_invalid',
  'this sign-in link is unknown, used or expired; get a new one',
);
const TOO_MANY = new Refusal('too_many_attempts', 'too many failed sign-ins; wait a minute');

export function sessionHandlers({
  database,
  publicUrl,
}: Surroundings): Pick<HubHandlers, 'createSignInLink' | 'openSession' | 'endSession'> {
  const attempts = new RateLimiterMemory(FAILED_ATTEMPTS);
  const isSecure = (): boolean => publicUrl().startsWith('https:');

  return {
    async createSignInLink({ next }, { memberId }) {
      const secret = newToken('hubu_link');
      const expiresAt = new Date(Date.now() + LINK_LIFE_MS);
      await database.write((prisma) =>
        prisma.signInLink.create({ data: { tokenHash: hashToken(secret), memberId, expiresAt } }),
      );
      // A fragment is never sent, so no log holds the secret and no link preview uses it up.
      const url = `${publicUrl()}/sign-in${next ? `?next=${next}` : ''}#${secret}`;
      return { url, expires_at: expiresAt.toISOString() };
    },

    async openSession({ link_secret }, _, request, response) {
      // Counted first and given back on success, so that parallel attempts are limited too.
      const address = request.socket.remoteAddress ?? '';
      const { consumedPoints } = await attempts.penalty(address);
      if (consumedPoints > FAILED_ATTEMPTS.points) return TOO_MANY;

      const [cookie, proof] = [newToken('hubu_signin'), newToken('proof')];
      const expiresAt = new Date(Date.now() + SESSION_LIFE_MS);
      const session = { secret: joinHalves(cookie, proof), expiresAt };
      if (!(await redeemLink(database, link_secret, session))) return BAD_LINK;

      await attempts.reward(address);
      const lifetime = { expires: expiresAt, secure: isSecure() };
      response.setHeader('set-cookie', sessionCookie(request, cookie, lifetime));
      return { proof, expires_at: expiresAt.toISOString() };
    },

    async endSession(_input, _caller, request, response) {
      const secret = sessionSecret(request);
      if (!secret) return {};
      const where = { tokenHash: hashToken(secret) };
      await database.write((prisma) => prisma.signIn.deleteMany({ where }));
      const lifetime = { expires: new Date(0), secure: isSecure() };
      response.setHeader('set-cookie', sessionCookie(request, '', lifetime));
      return {};
    },
  };
}

/** Only the request that deletes the link gets the session. */
async function redeemLink(
  database: HubDatabase,
  linkSecret: string,
  session: { secret: string; expiresAt: Date },
): Promise<boolean> {
  const where = { tokenHash: hashToken(linkSecret), expiresAt: { gt: new Date() } };
  const link = await database.prisma.signInLink.findFirst({ where });
  if (!link) return false;
  return database.write(async (prisma) => {
    const { count } = await prisma.signInLink.deleteMany({ where });
    if (count > 0) await createSignIn(prisma, link.memberId, session);
    return count > 0;
  });
}
