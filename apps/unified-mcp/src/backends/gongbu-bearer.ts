import type { Vault } from '@hubu/service';
import type { HubDatabase } from '../database';
import { tables } from '../generated';

const NAME = 'gongbu-bearer';

/** The router's credential towards Gongbu: the one in the settings, else the one stored. */
export class GongbuBearer {
  current: string | undefined;

  constructor(
    private readonly configured: string | undefined,
    private readonly database: HubDatabase,
    private readonly vault: Vault,
  ) {
    this.current = configured;
  }

  /** Picks up what another replica stored. The last one read stays if this fails. */
  async reload(): Promise<void> {
    if (this.configured) return;
    const [row] = await this.database.reader.find(tables.serviceSecret, ['name'], [[NAME]]);
    this.current = row ? this.vault.open(row.sealed, NAME) : undefined;
  }

  async store(token: string): Promise<void> {
    const row = { name: NAME, sealed: this.vault.seal(token, NAME) };
    await this.database.write((prisma) =>
      prisma.serviceSecret.upsert({ where: { name: NAME }, create: row, update: row }),
    );
    await this.reload();
  }
}
