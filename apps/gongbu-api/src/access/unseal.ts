import type { Vault } from '@hubu/service';

/** A secret sealed under a vault key that has since changed counts as missing. */
export function unseal(
  vault: Vault,
  sealed: string | null | undefined,
  context: string,
): string | undefined {
  try {
    return sealed ? vault.open(sealed, context) : undefined;
  } catch {
    return undefined;
  }
}
