import { agentTools } from './agents/agent-tools';
import { auditTool } from './audit-search/tool';
import { createConnections, type Connections } from './connections';
import { capabilitiesTool } from './discovery/capabilities';
import { connectionListTools } from './discovery/connection-lists';
import { routerTools } from './discovery/router-tools';
import { startHereTool } from './discovery/start-here';
import { Catalog } from './dispatch/catalog';
import { createDispatch, type Dispatch } from './dispatch/dispatch';
import { feedbackTools } from './feedback/tools';
import { createGate } from './gates/gate';
import { ParkedCalls } from './gates/parked-calls';
import { parkedStatusReader } from './gates/status';
import { hubuTools } from './hubu-tools';
import { invitationTools } from './invitations/tools';
import { groupTools } from './members/group-tools';
import { memberTools } from './members/member-tools';
import type { Roster } from './members/roster';
import { createMemory, type Memory } from './memory';
import { importApiTool } from './openapi/import-tool';
import { openApiUpstream } from './openapi/upstream';
import type { StoreConnection } from './operations/store-connection';
import type { Parts } from './parts';
import { resumePriced, type Paying } from './priced-tools/call-priced';
import { ToolExecutor } from './priced-tools/tool-executor';
import { withPrices } from './priced-tools/with-prices';
import { createSpending } from './spending';
import { toggleTools } from './toggles/tools';
import { ToolReview } from './tool-review/tool-review';

/** Every tool of the hub, the one path by which they are called, and what they run on. */
export interface Tools {
  connections: Connections;
  memory: Memory;
  catalog: Catalog;
  dispatch: Dispatch;
  parked: ParkedCalls;
  spending: ReturnType<typeof createSpending>;
  executor: ToolExecutor;
  review: ToolReview;
}

export function assembleTools(
  parts: Parts,
  operationStore: StoreConnection,
  roster: Roster,
): Tools {
  const { config, database, availability, publicUrl } = parts;
  const review = new ToolReview(parts);
  const connections = createConnections(
    parts,
    openApiUpstream(database),
    review.waitingIn,
    (...call) => dispatch(...call),
  );
  const memory = createMemory(parts, connections, roster);
  const unpriced = memory.mountedTools;
  const catalog: Catalog = new Catalog(
    withPrices(unpriced, () => paying),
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
    importApiTool(connections, parts),
    ...invitationTools(parts, roster),
    ...memberTools(database.prisma, roster),
    ...groupTools(database.prisma, roster),
    ...agentTools(database.prisma, roster),
    ...toggleTools(parts, catalog, review),
    auditTool(parts),
  ]);

  return { connections, memory, catalog, dispatch, parked, spending, executor, review };
}
