import { Router } from 'express';
import { administrationTools } from './administration';
import { auditRoutes } from './audit/audit-routes';
import { serveAuditExport } from './audit/export-audit';
import { createConnections } from './connections';
import { callHubu } from './console/call-hubu';
import { getHealth } from './console/health';
import { sessionOpener } from './console/open-session';
import { passwordHandlers } from './console/password-routes';
import { servePages } from './console/serve-pages';
import { sessionHandlers } from './console/sessions';
import { capabilitiesTool } from './discovery/capabilities';
import { connectionListTools } from './discovery/connection-lists';
import { feedbackTools } from './discovery/feedback';
import { routerTools } from './discovery/router-tools';
import { startHereTool } from './discovery/start-here';
import { Catalog } from './dispatch/catalog';
import { createDispatch, type Dispatch } from './dispatch/dispatch';
import { callTool } from './dispatch/routes';
import { createGate } from './gates/gate';
import { ParkedCalls } from './gates/parked-calls';
import { confirmationHandlers } from './gates/routes';
import { parkedStatusReader } from './gates/status';
import { mountHubRoutes } from './http';
import { hubuTools } from './hubu-tools';
import { invitationHandlers } from './invitations/routes';
import { Roster } from './members/roster';
import { whoAmI } from './members/routes';
import { createMemory } from './memory';
import { consentHandlers } from './oauth/consent';
import { Grants } from './oauth/grants';
import { createProvider } from './oauth/provider';
import { serveOauth } from './oauth/serve-oauth';
import { importApiTool } from './openapi/import-tool';
import { serveUpload } from './openapi/serve-upload';
import { openApiUpstream } from './openapi/upstream';
import { startArchiving } from './operations/archive';
import { StoreConnection } from './operations/connection';
import { createParts, type Surroundings } from './parts';
import { resumePriced, type Paying } from './priced-tools/call-priced';
import { toolPriceHandlers } from './priced-tools/routes';
import { ToolExecutor } from './priced-tools/tool-executor';
import { withPrices } from './priced-tools/with-prices';
import { setupHandlers } from './setup/routes';
import { createSpending } from './spending';
import { startSweeping } from './sweep';
import { listTools } from './toggles/routes';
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
  const { config, database, authenticator, availability, publicUrl } = parts;

  const connections = createConnections(parts, { openapi: openApiUpstream(database) }, (...call) =>
    dispatch(...call),
  );
  const roster = new Roster(parts, () => mcp.endRevokedSessions());
  const memory = createMemory(parts, connections, roster);
  const unpriced = memory.mountedTools;
  const catalog: Catalog = new Catalog(
    withPrices(unpriced, parts.pricesOf, () => paying),
    parts.toggles,
  );
  const parked = new ParkedCalls(database);
  const dispatch: Dispatch = createDispatch({
    ...parts,
    catalog,
    gate: createGate(parked, publicUrl),
  });
  const spending = createSpending(parts, operationStore, {
    otherStatus: parkedStatusReader(parked, publicUrl),
    resumeToolCall: (operation, context) => resumePriced(paying, operation, context),
  });
  const executor = new ToolExecutor(parts, operationStore);
  const paying: Paying = { spending, executor, catalog, unpriced };
  catalog.add([
    startHereTool(database, memory.startHere),
    capabilitiesTool(catalog, availability),
    ...feedbackTools(config.UNIFIED_MCP_FEEDBACK_URL),
    ...hubuTools,
    ...spending.tools,
    ...memory.tools(catalog),
    ...connectionListTools(connections),
    ...routerTools(connections),
    ...connections.tools(),
    importApiTool(connections, parts.hubChanges),
    ...administrationTools(parts, roster, catalog),
  ]);

  const router = Router();
  const mcp = serveMcp(router, { ...parts, catalog, dispatch });
  const grants = new Grants(parts, roster);
  const openSession = sessionOpener(parts);
  const handlers = auditRoutes(parts.audit, {
    ready: () => database.reader.query('SELECT 1').then(() => ({ status: 'ready' })),
    ...setupHandlers(parts, memory, roster),
    whoAmI: whoAmI(parts),
    ...tokenHandlers(parts, roster),
    listTools: listTools(parts, catalog),
    callTool: callTool(dispatch, authenticator),
    ...toolPriceHandlers(parts, catalog),
    ...confirmationHandlers({ ...parts, parked, catalog, dispatch, operations: spending.store }),
    ...sessionHandlers(parts, openSession),
    ...passwordHandlers(database, openSession),
    ...invitationHandlers(parts, roster, openSession),
    ...consentHandlers(parts),
    getHealth: getHealth(availability, memory),
    callHubu: callHubu(parts.backends),
  });
  mountHubRoutes(router, authenticator, handlers);
  serveAuditExport(router, parts);
  serveUpload(router, authenticator, dispatch);
  serveOauth(router, createProvider(parts, grants), publicUrl);
  connections.serve(router);
  servePages(router);
  await availability.probe();
  spending.worker.start();
  const stopSweeping = startSweeping(parts, grants);
  const stopFollowingUp = roster.start();
  const stopMinting = memory.start();
  const stopArchiving = startArchiving(parts, spending.store);

  return {
    router,
    async drain() {
      await Promise.all([spending.worker.stop(), executor.stop()]);
      await mcp.stop();
    },
    async close() {
      availability.stop();
      await stopSweeping();
      await stopMinting();
      await stopFollowingUp();
      await stopArchiving();
      await parts.hubChanges.stop();
      await connections.stop();
      await parts.audit.flush();
      await operationStore.close();
    },
  };
}
