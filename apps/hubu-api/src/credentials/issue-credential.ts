import type { CreateCredentialInput, IssuedCredential } from '@hubu/contracts/hubu';
import { Refusal } from '@hubu/contracts';
import { hashToken } from '@hubu/service';
import type { Caller } from '../access/caller';
import { loadAgent } from '../agents/store';
import { command, type Command } from '../books/command';
import { refuse } from '../books/refusals';
import { tables } from '../generated';
import { newCredential } from './new-credential';
import { credentialView } from './views';

export function issueCredential(
  caller: Caller,
  input: CreateCredentialInput,
  token: string,
): Command<IssuedCredential> {
  return command({
    lane: 'administer',
    async load(books) {
      const agent = input.agent_id ? await loadAgent(books, input.agent_id) : undefined;
      return agent instanceof Refusal ? agent : { agent };
    },
    decide(books, { agent }) {
      if (input.all_owners && !caller.isInstallation) {
        return refuse('forbidden', "all_owners: only the installation's credential may grant this");
      }
      const credential = newCredential({
        id: books.newUuid(),
        ownerId: books.owner.id,
        sequence: books.nextSequence(),
        kind: input.kind,
        tokenHash: hashToken(token),
        name: input.name,
        person: input.person,
        agentId: agent?.id,
        executorId: input.executor_id,
        readOnly: input.read_only,
        maySpend: input.may_spend,
        allOwners: input.all_owners,
        managed: input.managed,
        createdAt: books.now,
        createdBy: caller.actor,
      });
      books.insert(tables.credential, credential);
      return { ...credentialView(credential, agent?.accountId), token };
    },
  });
}
