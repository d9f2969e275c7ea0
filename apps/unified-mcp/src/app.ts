import { Router } from 'express';
import { capabilitiesTool } from './discovery/capabilities';
import { feedbackTools } from './discovery/feedback';
import { Catalog } from './dispatch/catalog';
import { createDispatch } from './dispatch/dispatch';
import { refuseGatedCalls } from './dispatch/gate';
import { callTool } from './dispatch/routes';
import { mountHubRoutes } from './http';
import { hubuTools } from './hubu-tools';
import { whoAmI } from './members/routes';
import { createParts, type Surroundings } from './parts';
import { setupHandlers } from './setup/routes';
import { tokenHandlers } from './tokens/routes';
import { serveMcp } from './transport/serve-mcp';

export interface App {
  router: Router;
  /** Ends what would keep the HTTP server from closing. */
  drain(): Promise<void>;
  /** Runs once no request is under way, before the database closes. */
  close(): Promise<void>;
}

export async function createApp(surroundings: Surroundings): Promise<App> {
  const parts = createParts(surroundings, async () => 'configuration_missing');
  const { config, database, authenticator, availability, mcpUrl } = parts;

  const catalog = new Catalog();
  const dispatch = createDispatch({ ...parts, catalog, gate: refuseGatedCalls });
  catalog.add([
    capabilitiesTool(catalog, availability),
    ...feedbackTools(config.UNIFIED_MCP_FEEDBACK_URL),
    ...hubuTools,
  ]);

  const router = Router();
  const sessionIdleMs = config.UNIFIED_MCP_SESSION_IDLE_MS;
  const mcp = serveMcp(router, { ...parts, catalog, dispatch, sessionIdleMs });
  mountHubRoutes(router, authenticator, {
    ready: () => database.reader.query('SELECT 1').then(() => ({ status: 'ready' })),
    ...setupHandlers(parts),
    whoAmI: whoAmI(database, mcpUrl),
    ...tokenHandlers(parts, (tokenId) => mcp.endpoint.endSessions([tokenId])),
    callTool: callTool(dispatch),
  });
  await availability.probe();

  return {
    router,
    drain: mcp.stop,
    async close() {
      availability.stop();
    },
  };
}
