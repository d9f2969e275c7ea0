import { formatUnits } from '@hubu/money';
import type { ListedTool } from '@hubu/mcp';
import type { ToolSet } from '../connections/mounts';
import type { HubDatabase } from '../database';
import type { HubChanges } from '../dispatch/hub-changes';
import type { ToolPrice } from '../generated';

/** A hub's prices, by full tool name. */
type Prices = ReadonlyMap<string, ToolPrice>;

export type PricesOf = (hubId: string) => Promise<Prices>;

/** Callers with the same list share one copy of it, and so one search index. */
const shown = new WeakMap<ToolSet, { prices: Prices; toolSet: ToolSet }>();

export function createPricesOf({ prisma }: HubDatabase, hubChanges: HubChanges): PricesOf {
  return hubChanges.cached(async (hubId) => {
    const prices = await prisma.toolPrice.findMany({ where: { hubId }, orderBy: { tool: 'asc' } });
    return new Map(prices.map((price) => [price.tool, price]));
  });
}

/** The tools, each with its price in its description. */
export function showingPrices(listed: ToolSet, prices: Prices): ToolSet {
  if (![...prices.keys()].some((name) => listed.byName.has(name))) return listed;
  const known = shown.get(listed);
  if (known?.prices === prices) return known.toolSet;
  const tools = listed.tools.map((tool) => ({
    ...tool,
    listing: withPrice(tool.listing, prices.get(tool.listing.name)),
  }));
  const byName = new Map(tools.map((tool) => [tool.listing.name, tool]));
  const toolSet = { ...listed, tools, byName };
  shown.set(listed, { prices, toolSet });
  return toolSet;
}

/** The price goes first, since clients cut a long description short. */
function withPrice(listing: ListedTool, price: ToolPrice | undefined): ListedTool {
  if (!price) return listing;
  const errors = price.freeErrors ? 'errors are free' : 'errors too';
  const notice = `Costs ${formatUnits(price.units)} USD a call from your budget (${errors}).`;
  return {
    ...listing,
    description: listing.description ? `${notice} ${listing.description}` : notice,
    // Clients run read-only and idempotent tools unasked, and repeat them.
    annotations: { ...listing.annotations, readOnlyHint: false, idempotentHint: false },
  };
}
