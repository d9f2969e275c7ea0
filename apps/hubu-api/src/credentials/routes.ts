import type { IncomingMessage } from 'node:http';
import { Refusal } from '@hubu/contracts';
import type { HubuRefusal } from '@hubu/contracts/hubu';
import { newToken } from '@hubu/service';
import { isCapability, type Access } from '../access/authenticate';
import type { Caller } from '../access/caller';
import { notFound } from '../books/refusals';
import type { HandlersFor, Hubu } from '../hubu';
import { revokeCredential, rotateCredential } from './change-credential';
import { issueCredential } from './issue-credential';
import { listCredentials, readOwnCredential } from './read-credentials';
import { findCredential } from './store';

export function credentialHandlers(
  hubu: Hubu,
  access: Access,
): HandlersFor<
  | 'createCredential'
  | 'rotateCredential'
  | 'revokeCredential'
  | 'listCredentials'
  | 'getOwnCredential'
> {
  const { writer, database } = hubu;

  /** Only someone who holds a human capability can pass it on. */
  const asIssuerOf = (
    kind: string,
    caller: Caller,
    request: IncomingMessage,
  ): Promise<Caller | HubuRefusal> | Caller =>
    isCapability(kind) ? access.withCapability(caller, kind, request) : caller;

  return {
    async createCredential(input, caller, request) {
      const issuer = await asIssuerOf(input.kind, caller, request);
      if (issuer instanceof Refusal) return issuer;
      return writer.run(issuer, issueCredential(issuer, input, newToken(`hubu_${input.kind}`)));
    },
    async rotateCredential({ credential_id: id }, caller, request) {
      const stored = await findCredential(database.reader, id);
      if (!stored || !caller.administers(stored)) return notFound('credential');
      const issuer = await asIssuerOf(stored.kind, caller, request);
      if (issuer instanceof Refusal) return issuer;
      return writer.run(issuer, rotateCredential(issuer, id, newToken(`hubu_${stored.kind}`)));
    },
    revokeCredential: (input, caller) =>
      writer.run(caller, revokeCredential(caller, input.credential_id)),
    listCredentials: (input, caller) => listCredentials(hubu, caller, input),
    getOwnCredential: (_, caller) => readOwnCredential(hubu, caller),
  };
}
