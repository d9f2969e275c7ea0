import type { Authorization, Credential } from '../generated';

/**
 * A managed executor is known by its executor id, so its claims outlive any one credential. One
 * that an owner issued never stands for one that the installation did.
 */
export function isSameExecutor(credential: Credential, claimant: Credential | undefined): boolean {
  return (
    claimant !== undefined &&
    credential.managed &&
    claimant.managed &&
    credential.executorId !== null &&
    credential.executorId === claimant.executorId &&
    (credential.allOwners || !claimant.allOwners)
  );
}

/** The id of the credential that made the claim, if that is not this one. */
export function otherClaimantId({ id }: Credential, { claimedBy }: Authorization): string | null {
  return claimedBy === id ? null : claimedBy;
}
