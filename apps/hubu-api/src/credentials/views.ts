import type { Credential as View, CredentialKind, OwnCredential } from '@hubu/contracts/hubu';
import type { Credential } from '../generated';

export function ownCredentialView(credential: Credential, accountId?: string): OwnCredential {
  return {
    credential_id: credential.id,
    kind: credential.kind as OwnCredential['kind'],
    name: credential.name,
    person: credential.person,
    read_only: credential.readOnly,
    may_spend: credential.maySpend,
    user_id: credential.allOwners ? null : credential.ownerId,
    agent_id: credential.agentId,
    account_id: accountId ?? null,
    executor_id: credential.executorId,
  };
}

export function credentialView(credential: Credential, accountId?: string): View {
  return {
    ...ownCredentialView(credential, accountId),
    kind: credential.kind as CredentialKind,
    all_owners: credential.allOwners,
    managed: credential.managed,
    created_at: credential.createdAt.toISOString(),
    created_by: credential.createdBy,
    revoked_at: credential.revokedAt?.toISOString() ?? null,
  };
}
