import { Router } from 'express';
import { createConnections } from './connections';
import { callHubu } from './console/call-hubu';
import { servePages } from './console/serve-pages';
import { sessionHandlers } from './console/sessions';
import { capabilitiesTool } from './discovery/capabilities';
import { feedbackTools } from './discovery/feedback';
import { Catalog } from './dispatch/catalog';
import { createDispatch } from './dispatch/dispatch';
import { callTool } from './dispatch/routes';
import { createGate } from './gates/gate';
import { ParkedCalls } from './gates/parked-calls';
import { confirmationHandlers } from './gates/routes';
import { parkedStatusReader } from './gates/status';
import { mountHubRoutes } from './http';
import { hubuTools } from './hubu-tools';
import { whoAmI } from './members/routes';
import { startArchiving } from './operations/archive';
import { StoreConnection } from './operations/connection';
import { createParts, type Surroundings } from './parts';
import { setupHandlers } from './setup/routes';
import { createSpending } from './spending';
import { startSweeping } from './sweep';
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
  const { config, database, authenticator, availability, mcpUrl, publicUrl } = parts;

  const connections = createConnections(parts, {});
  const catalog = new Catalog(connections.mountedTools);
  const parked = new ParkedCalls(database);
  const dispatch = createDispatch({ ...parts, catalog, gate: createGate(parked, publicUrl) });
  const spending = createSpending(parts, operationStore, {
    otherStatus: parkedStatusReader(parked, publicUrl),
  });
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
    ...confirmationHandlers({ ...parts, parked, catalog, dispatch, operations: spending.store }),
    ...sessionHandlers(parts),
    callHubu: callHubu(parts.backends),
  });
  servePages(router);
  await availability.probe();
  spending.worker.start();
  const stopSweeping = startSweeping(parts);
  const stopArchiving = startArchiving(parts, spending.store);

  return {
    router,
    async drain() {
      await spending.worker.stop();
      await mcp.stop();
    },
    async close() {
      availability.stop();
      await stopSweeping();
      await stopArchiving();
      await parts.hubChanges.stop();
      await connections.stop();
      await operationStore.close();
    },
  };
}
