import type { HubuRefusal } from '@hubu/contracts/hubu';
import type { Books } from '../books/books';
import { lookup } from '../books/lookup';
import { refuse } from '../books/refusals';
import type { Principal } from '../books/writer';
import { tables, type Credential } from '../generated';

const credentialByHash = lookup(tables.credential, 'tokenHash');

export const UNAUTHORIZED = refuse(
  'unauthorized',
  'the bearer credential is missing, unknown or revoked; send a valid one in Authorization',
);

/** Who is asking: a bearer credential, and any issued capability that came with it. */
export class Caller implements Principal {
  constructor(
    readonly credential: Credential,
    private readonly capability?: Credential,
  ) {}

  get ownerId(): string {
    return this.credential.ownerId;
  }

  get allOwners(): boolean {
    return this.credential.allOwners;
  }

  get isInstallation(): boolean {
    return this.credential.kind === 'installation';
  }

  /** Set for an agent's key, which reaches only that agent's rows. */
  get agentId(): string | null {
    return this.credential.agentId;
  }

  /** How the audit trail names this caller: the credential, and the person if there is one. */
  get actor(): string {
    const { id, person } = this.capability ?? this.credential;
    const named = person ?? this.credential.person;
    return named ? `${named} (${id})` : id;
  }

  /** Whether a row is this caller's to know of. */
  reaches(row: { ownerId: string; agentId: string | null }): boolean {
    if (!this.allOwners && row.ownerId !== this.ownerId) return false;
    return this.agentId === null || row.agentId === this.agentId;
  }

  /** Rotating a credential that spans owners would hand one owner all the others' claims. */
  administers({ ownerId, kind, allOwners }: Credential): boolean {
    if (ownerId !== this.ownerId || kind === 'installation') return false;
    return this.isInstallation || !allOwners;
  }

  /** Whether this is one of the credentials that came with the request. */
  presents({ id }: Credential): boolean {
    return id === this.credential.id || id === this.capability?.id;
  }

  async confirm(books: Books): Promise<HubuRefusal | undefined> {
    for (const presented of [this.credential, this.capability]) {
      if (!presented) continue;
      const [stored] = await books.findAll(credentialByHash, presented.tokenHash);
      if (!stored || stored.revokedAt) return UNAUTHORIZED;
    }
    return undefined;
  }
}
