import { Refusal } from '@hubu/contracts';
import { MCP_PATH } from '@hubu/contracts/hub';
import { McpEndpoint } from '@hubu/mcp';
import { repeat, sendJson, type Logger, type Vault } from '@hubu/service';
import type { Router } from 'express';
import type { Authenticator } from '../access/authenticate';
import type { TokenCaller } from '../access/caller';
import type { HubDatabase } from '../database';
import type { HubChanges } from '../dispatch/hub-changes';
import { tables } from '../generated';
import { storedSessionNotes } from './session-notes';
import { createToolServer, type ToolServerParts } from './tool-server';

const MAX_SESSIONS = 10_000;
const MAX_SESSIONS_PER_TOKEN = 2000;
const REVOCATION_CHECK_MS = 5000;

export interface McpParts extends ToolServerParts {
  authenticator: Authenticator;
  database: HubDatabase;
  hubChanges: HubChanges;
  sessionIdleMs: number;
  vault: Vault;
  logger: Logger;
}

export interface McpService {
  /** Its credentials are token ids. */
  endpoint: McpEndpoint<TokenCaller>;
  stop(): Promise<void>;
}

export function serveMcp(router: Router, parts: McpParts): McpService {
  const { authenticator, availability, catalog, database, logger } = parts;
  const endpoint = new McpEndpoint({
    tools: createToolServer(parts),
    credentialOf: ({ token }) => token.id,
    limits: {
      idleMs: parts.sessionIdleMs,
      maxSessions: MAX_SESSIONS,
      maxPerCredential: MAX_SESSIONS_PER_TOKEN,
    },
    shared: { vault: parts.vault, notes: storedSessionNotes(database) },
    logger,
  });

  router.all(MCP_PATH, async (request, response) => {
    const caller = await authenticator.token(request);
    if (!(caller instanceof Refusal)) return endpoint.handle(request, response, caller);
    const isInvalid = caller.code === 'invalid_token';
    response.setHeader('www-authenticate', isInvalid ? 'Bearer error="invalid_token"' : 'Bearer');
    sendJson(response, 401, { code: caller.code });
  });

  availability.on('change', (before) => {
    const [was, is] = [catalog.callable(before), catalog.callable(availability.conditions)];
    const same = was.length === is.length && was.every((tool, index) => tool === is[index]);
    if (!same) endpoint.announceToolsChange();
  });

  parts.hubChanges.onChange(async (hubId) => {
    const where = { member: { hubId }, revokedAt: null };
    const tokens = await database.prisma.token.findMany({ where, select: { id: true } });
    endpoint.announceToolsChange(tokens.map(({ id }) => id));
  });

  // Requests are refused at once anyway. This ends the streams of a token revoked at another replica.
  const schedule = { name: 'ending revoked sessions', pauseMs: REVOCATION_CHECK_MS, logger };
  const stopChecking = repeat(schedule, async () => {
    const ids = endpoint.credentials().map((id) => [id]);
    if (ids.length === 0) return;
    const tokens = await database.reader.find(tables.token, ['id'], ids);
    endpoint.endSessions(tokens.filter(({ revokedAt }) => revokedAt).map(({ id }) => id));
  });

  return {
    endpoint,
    stop() {
      endpoint.drain();
      return stopChecking();
    },
  };
}
