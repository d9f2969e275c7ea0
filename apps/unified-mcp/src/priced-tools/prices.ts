import { formatUnits } from '@hubu/money';
import type { ListedTool } from '@hubu/mcp';
import type { HubDatabase } from '../database';
import type { HubChanges } from '../dispatch/hub-changes';
import type { ToolPrice } from '../generated';

/** A hub's prices, by full tool name. */
export type PricesOf = (hubId: string) => Promise<ReadonlyMap<string, ToolPrice>>;

export function createPricesOf({ prisma }: HubDatabase, hubChanges: HubChanges): PricesOf {
  return hubChanges.cached(async (hubId) => {
    const prices = await prisma.toolPrice.findMany({ where: { hubId }, orderBy: { tool: 'asc' } });
    return new Map(prices.map((price) => [price.tool, price]));
  });
}

/** The price goes first, since clients cut a long description short. */
export function withPrice(listing: ListedTool, price: ToolPrice | undefined): ListedTool {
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
