import { Refusal } from '@hubu/contracts';
import type { HubuInput, HubuOutput, HubuRefusal, OwnCredential } from '@hubu/contracts/hubu';
import type { Caller } from '../access/caller';
import { readAgent } from '../agents/store';
import { tables, type Credential } from '../generated';
import type { Hubu } from '../hubu';
import { readPage } from '../paging';
import { readCredentials } from './store';
import { credentialView, ownCredentialView } from './views';

export async function listCredentials(
  hubu: Hubu,
  caller: Caller,
  input: HubuInput<'listCredentials'>,
): Promise<HubuOutput<'listCredentials'> | HubuRefusal> {
  const { all = false, agent_id: agentId, name, issued_with: issuer } = input;
  const named = agentId && (await readAgent(hubu.database.reader, caller, agentId));
  if (named instanceof Refusal) return named;

  const page = await readPage<Credential>(hubu.cursors, input, {
    owner: caller.ownerId,
    kind: 'credentials',
    filters: { all, agentId, name, issuer },
    positionOf: ({ sequence }) => sequence,
    fetch: (before, take) => readCredentials(hubu.database.prisma, caller, input, before, take),
  });
  if (page instanceof Refusal) return page;

  const accounts = await accountsOf(hubu, page.rows);
  return {
    credentials: page.rows.map((row) => credentialView(row, accounts.get(row.agentId))),
    next_cursor: page.next_cursor,
  };
}

export async function readOwnCredential(
  hubu: Hubu,
  { credential }: Caller,
): Promise<OwnCredential> {
  const accounts = await accountsOf(hubu, [credential]);
  return ownCredentialView(credential, accounts.get(credential.agentId));
}

async function accountsOf(
  { database }: Hubu,
  credentials: readonly Credential[],
): Promise<Map<string | null, string>> {
  const keys = credentials.flatMap(({ agentId }) => (agentId ? [[agentId]] : []));
  const agents = await database.reader.find(tables.agent, ['id'], keys);
  return new Map(agents.map(({ id, accountId }) => [id, accountId]));
}
