import { Refusal, type InputOf } from '@hubu/contracts';
import { hasRole, type hubRoutes } from '@hubu/contracts/hub';
import { hashToken, newToken } from '@hubu/service';
import { v7 as uuid } from 'uuid';
import { MCP_TOKEN_PREFIX } from '../access/authenticate';
import { refuseBelow, type Caller } from '../access/caller';
import type { Token } from '../generated';
import type { Parts } from '../parts';
import { verifyAgentKey } from './verify-agent-key';

const MAX_LIVE_TOKENS = 10_000;

type Input = InputOf<typeof hubRoutes.createToken>;

export async function createToken(
  { database, keyring, backends }: Parts,
  caller: Caller,
  input: Input,
): Promise<{ token: Token; secret: string } | Refusal> {
  const { agent } = input;
  const forbidden = refuseToIssue(caller, input);
  if (forbidden) return forbidden;

  if (agent) {
    const hub = await database.prisma.hub.findUniqueOrThrow({ where: { id: caller.hubId } });
    const mismatch = await verifyAgentKey(backends, agent, hub.ownerUserId);
    if (mismatch) return mismatch;
  }

  const id = uuid();
  const secret = newToken(MCP_TOKEN_PREFIX);
  return database.write(async (prisma) => {
    const live = { member: { hubId: caller.hubId }, revokedAt: null };
    if ((await prisma.token.count({ where: live })) >= MAX_LIVE_TOKENS) {
      return new Refusal('too_many_tokens', `a hub holds ${MAX_LIVE_TOKENS} tokens; revoke some`);
    }
    const data = {
      id,
      memberId: caller.memberId,
      tokenHash: hashToken(secret),
      name: input.name,
      role: input.role,
      agentId: agent?.agent_id,
      accountId: agent?.account_id,
      sealedAgentKey: agent && keyring.seal({ token: agent.api_key }, id),
      trustClientApproval: input.trust_client_approval,
      createdAt: new Date(),
    };
    return { token: await prisma.token.create({ data }), secret };
  });
}

function refuseToIssue(caller: Caller, input: Input): Refusal | undefined {
  if (input.trust_client_approval && !hasRole(input.role, 'admin')) {
    return new Refusal(
      'invalid_request',
      'trust_client_approval: only an admin passes gates, so give the token the role admin',
    );
  }
  return (
    refuseBelow(input.role, caller, `a token with the role ${input.role}`) ??
    (input.agent && refuseBelow('admin', caller, "an agent's token"))
  );
}
