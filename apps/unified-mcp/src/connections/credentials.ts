import type { Vault } from '@hubu/service';
import { v7 as uuid } from 'uuid';
import type { PrismaClient, UpstreamCredential } from '../generated';

/** What a credential row holds, sealed. */
export interface Secret {
  token: string;
}

type Slot = Pick<UpstreamCredential, 'connectionId' | 'holderId'>;

/** Seals each credential to its connection and holder, so that no other row can open it. */
export class Credentials {
  constructor(private readonly vault: Vault) {}

  seal(secret: Secret, slot: Slot): string {
    return this.vault.seal(JSON.stringify(secret), contextOf(slot));
  }

  /** Gives `undefined` for one that was sealed under another vault key. */
  open(credential: UpstreamCredential): Secret | undefined {
    try {
      return JSON.parse(this.vault.open(credential.sealed, contextOf(credential)));
    } catch {
      return undefined;
    }
  }

  async put(prisma: PrismaClient, slot: Slot, secret: Secret, givenByAdmin = false): Promise<void> {
    await prisma.upstreamCredential.deleteMany({ where: slot });
    const sealed = this.seal(secret, slot);
    await prisma.upstreamCredential.create({
      data: { id: uuid(), ...slot, sealed, givenByAdmin, createdAt: new Date() },
    });
  }
}

function contextOf({ connectionId, holderId }: Slot): string {
  return `upstream:${connectionId}:${holderId}`;
}

/** For a member or an agent that leaves. Run it inside `hubChanges.write`, to end their sessions. */
export async function forgetHolder(
  prisma: PrismaClient,
  hubId: string,
  holderId: string,
): Promise<void> {
  const connection = { hubId };
  await prisma.upstreamCredential.deleteMany({ where: { connection, holderId } });
  await prisma.upstreamAuthorization.deleteMany({ where: { connection, holderId } });
  await prisma.agentToolLimit.deleteMany({ where: { connection, agentId: holderId } });
}
