import type { HubuCredential } from '@hubu/contracts/hub';
import type { Vault } from '@hubu/service';
import { LRUCache } from 'lru-cache';

/** Seals each Hubu credential to the member or token that holds it. */
export interface Keyring {
  seal(credential: HubuCredential, holderId: string): string;
  /** Gives `undefined` for one that was sealed under another vault key. */
  open(sealed: string, holderId: string): HubuCredential | undefined;
}

export function createKeyring(vault: Vault): Keyring {
  // Keyed by the sealed text, which is read anew for each request, so it is never stale.
  const opened = new LRUCache<string, HubuCredential>({ max: 10_000 });
  return {
    seal: (credential, holderId) => vault.seal(JSON.stringify(credential), `hubu:${holderId}`),
    open(sealed, holderId) {
      const key = holderId + sealed;
      try {
        if (!opened.has(key)) opened.set(key, JSON.parse(vault.open(sealed, `hubu:${holderId}`)));
        return opened.get(key);
      } catch {
        return undefined;
      }
    },
  };
}
