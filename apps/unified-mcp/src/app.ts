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
import { StoreConnection } from './operations/connection';
import { createParts, type Surroundings } from './parts';
import { setupHandlers } from './setup/routes';
import { createSpending } from './spending';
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
  const operationStore = new StoreConnection(surroundings);
  const parts = createParts(surroundings, () => operationStore.probe());
  const { config, database, authenticator, availability, mcpUrl } = parts;

  const catalog = new Catalog();
  const dispatch = createDispatch({ ...parts, catalog, gate: refuseGatedCalls });
  const spending = createSpending(parts, operationStore);
  catalog.add([
    capabilitiesTool(catalog, availability),
    ...feedbackTools(config.UNIFIED_MCP_FEEDBACK_URL),
    ...hubuTools,
    ...spending.tools,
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
  spending.worker.start();

  return {
    router,
    async drain() {
      await spending.worker.stop();
      await mcp.stop();
    },
    async close() {
      availability.stop();
      await operationStore.close();
    },
  };
}
