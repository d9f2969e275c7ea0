import { randomBytes } from 'node:crypto';
import { createAgent, permittedAddresses, type AllowedHosts } from '@hubu/outbound';
import type { Vault } from '@hubu/service';
import { Webhook as Signer } from 'standardwebhooks';
import { request, type Agent } from 'undici';
import type { Webhook } from '../generated';

const TIMEOUT_MS = 10_000;

export const NOT_ALLOWED =
  'is at a private, loopback or link-local address that is not in HUBU_WEBHOOK_ALLOW_HOSTS';

/** A Slack address is itself a secret, so it is sealed with the signing key. */
interface Secrets {
  url: string;
  secret: string;
}

class Blocked extends Error {}

/** The only way out of this service. */
export class Sender {
  private readonly agent: Agent;

  constructor(
    private readonly vault: Vault,
    private readonly allowed: AllowedHosts,
  ) {
    this.agent = createAgent(
      async (host) => {
        const addresses = await permittedAddresses(host, allowed);
        if (addresses.length === 0) throw new Blocked();
        return addresses;
      },
      (error) => error as Error,
    );
  }

  /** A name that does not resolve just now is judged when it does. */
  async isBlocked(url: string): Promise<boolean> {
    const found = await permittedAddresses(new URL(url).hostname, this.allowed).catch(() => null);
    return found?.length === 0;
  }

  newSecrets(ownerId: string, url: string): { secret: string; sealed: string } {
    const secret = `whsec_${randomBytes(32).toString('base64')}`;
    return { secret, sealed: this.vault.seal(JSON.stringify({ url, secret }), ownerId) };
  }

  /** Gives null once it is delivered, or else what went wrong. It follows no redirect. */
  async send(webhook: Webhook, id: string, message: object): Promise<string | null> {
    let secrets: Secrets;
    try {
      secrets = JSON.parse(this.vault.open(webhook.sealed, webhook.ownerId));
    } catch {
      return 'was sealed with another HUBU_VAULT_KEY; remove it and add it again';
    }
    const body = JSON.stringify(message);
    const sentAt = new Date();
    try {
      const reply = await request(secrets.url, {
        method: 'POST',
        headers: {
          'content-type': 'application/json',
          'webhook-id': id,
          'webhook-timestamp': `${Math.floor(sentAt.getTime() / 1000)}`,
          'webhook-signature': new Signer(secrets.secret).sign(id, sentAt, body),
        },
        body,
        dispatcher: this.agent,
        signal: AbortSignal.timeout(TIMEOUT_MS),
      });
      await reply.body.dump();
      return reply.statusCode < 300 ? null : `answered ${reply.statusCode}`;
    } catch (error) {
      const { code, name } = error as NodeJS.ErrnoException;
      if (error instanceof Blocked) return NOT_ALLOWED;
      return `did not answer (${typeof code === 'string' ? code : name})`;
    }
  }

  close(): Promise<void> {
    return this.agent.destroy();
  }
}
