import assert from 'node:assert/strict';
import { createClient, unwrap, type Client } from '@hubu/client';
import type { MemoryResult } from '@hubu/contracts/engram';
import { hubRoutes, type Invited } from '@hubu/contracts/hub';
import {
  connectLightMcp,
  startStubUpstream,
  stubTool,
  type CallTool,
  type Stack,
} from '@hubu/testing';
import type { Run } from '../figure';
import { madeUpNotes } from '../memory/made-up-notes';
import type { Buyer } from './purchases';
import { drive } from './timing';

const MEMBERS = 200;
const OPEN_INVITATIONS = 50;
const GROUPS = 20;
const CONNECTIONS = 50;
const TOOLS_EACH = 40;
const DOCUMENTS = 5000;
const IMPORT_BATCH = 100;
const VERSIONS = 100;
const LONG_DOCUMENT_NOTES = 400;
const AUDITED_CALLS = 100_000;

export const HUB_SIZE = `${MEMBERS} members, ${CONNECTIONS * TOOLS_EACH} tools, ${DOCUMENTS} documents and ${AUDITED_CALLS} audited calls`;

type Hub = Client<typeof hubRoutes>;

export interface FilledHub {
  /** An MCP session for each buyer, in their order. */
  agents: CallTool[];
  upstreamOrigin: string;
  namespace: string;
  invitation: Invited;
  editedDocumentId: string;
  longDocumentId: string;
  query: string;
}

/** Makes a hub large through its own routes and tools, with a token for each buyer. */
export async function fillHub(run: Run, stack: Stack, buyers: Buyer[]): Promise<FilledHub> {
  const headers = { authorization: `Bearer ${stack.profile.hub_credential}` };
  const hub = createClient(hubRoutes, { baseUrl: stack.hub.url, headers, timeoutMs: 60_000 });
  const agents: CallTool[] = [];
  for (const { agentId, accountId, agentKey } of buyers) {
    const agent = { agent_id: agentId, account_id: accountId, api_key: agentKey };
    const token = await unwrap(hub.createToken({ name: `buyer-${agents.length}`, agent }));
    agents.push(await connectLightMcp(run, token));
  }

  let calls = 0;
  const call = (): Promise<unknown> =>
    (agents[calls++ % agents.length] as CallTool)('hubu_feedback_guidance', {});
  await drive(call, 64, () => calls < AUDITED_CALLS);
  return {
    agents,
    invitation: await addPeople(hub),
    ...(await addConnections(run, hub)),
    ...(await addDocuments(agents[0] as CallTool)),
  };
}

async function administer<Result>(
  hub: Hub,
  tool: string,
  args: Record<string, unknown>,
): Promise<Result> {
  const { is_error, result } = await unwrap(hub.callTool({ tool, arguments: args }));
  assert.ok(!is_error, `${tool} failed: ${JSON.stringify(result)}`);
  return result as Result;
}

/** Gives one of the invitations that stay open. */
async function addPeople(hub: Hub): Promise<Invited> {
  for (let index = 0; index < GROUPS; index++) {
    await administer(hub, 'synapse_create_group', { group: `team-${index}` });
  }
  const invite = (index: number): Promise<Invited> =>
    administer(hub, 'synapse__invite_member', {
      email: `member-${index}@example.com`,
      role: 'user',
      group: `team-${index % GROUPS}`,
    });
  for (let index = 1; index < MEMBERS + OPEN_INVITATIONS; index++) {
    const { link = '' } = await invite(index);
    if (index <= MEMBERS)
      await unwrap(hub.acceptInvitation({ link_secret: new URL(link).hash.slice(1) }));
  }
  return invite(0);
}

/** Each has one tool with a price, and one that is off. */
async function addConnections(
  run: Run,
  hub: Hub,
): Promise<Pick<FilledHub, 'namespace' | 'upstreamOrigin'>> {
  const tools = Array.from({ length: TOOLS_EACH }, (_, index) => stubTool(`action_${index}`));
  const upstream = await startStubUpstream({ tools });
  run.atEnd(() => upstream.close());
  for (let index = 0; index < CONNECTIONS; index++) {
    const namespace = `service-${index}`;
    await administer(hub, 'synapse__add_connection', { namespace, url: upstream.url });
    await unwrap(hub.setToolPrice({ tool: `${namespace}__action_0`, amount: '0.002' }));
    await administer(hub, 'synapse_toggle_tool', {
      tool: `${namespace}__action_1`,
      enabled: false,
    });
  }
  return { namespace: 'service-0', upstreamOrigin: upstream.origin };
}

async function addDocuments(
  agent: CallTool,
): Promise<Pick<FilledHub, 'editedDocumentId' | 'longDocumentId' | 'query'>> {
  const { notes, queries } = madeUpNotes(DOCUMENTS, 1);
  for (let start = 0; start < notes.length; start += IMPORT_BATCH) {
    const documents = notes.slice(start, start + IMPORT_BATCH);
    await agent('engram__engram_import', { group: 'shared', documents });
  }
  const textOf = (count: number): string =>
    notes
      .slice(0, count)
      .map(({ content }) => content.replace(/(.{70}\S*) /g, '$1\n'))
      .join('\n\n');
  const write = async (title: string, content: string): Promise<string> => {
    const saved = await agent('engram_write', { group: 'shared', title, content });
    return (saved as MemoryResult<'engram_write'>).document_id;
  };
  const document_id = await write('Often edited', textOf(3));
  for (let version = 2; version <= VERSIONS; version++) {
    await agent('engram__engram_update', {
      document_id,
      content: `${textOf(3)}\n\nEdit ${version}`,
    });
  }
  return {
    editedDocumentId: document_id,
    longDocumentId: await write('Long', textOf(LONG_DOCUMENT_NOTES)),
    query: queries[0] ?? '',
  };
}
