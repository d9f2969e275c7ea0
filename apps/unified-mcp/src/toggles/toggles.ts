import type { Caller } from '../access/caller';
import type { HubDatabase } from '../database';
import type { HubChanges } from '../dispatch/hub-changes';

export interface Toggles {
  /** The full names of the tools that the caller's hub has switched off. */
  disabledIn(caller: Pick<Caller, 'hubId'>): Promise<ReadonlySet<string>>;
}

export function createToggles({ prisma }: HubDatabase, hubChanges: HubChanges): Toggles {
  const read = hubChanges.cached(async (hubId) => {
    const rows = await prisma.toolToggle.findMany({ where: { hubId, enabled: false } });
    return new Set(rows.map(({ tool }) => tool));
  });
  return { disabledIn: ({ hubId }) => read(hubId) };
}
