import { ownerOf } from '@hubu/routing';
import type { Caller } from '../access/caller';
import type { HubDatabase } from '../database';
import type { HubChanges } from '../dispatch/hub-changes';

/** Without these two, nothing could be switched on again. */
const ALWAYS_ON = ['synapse_toggle_tool', 'synapse_list_tool_toggles'];

export function isToggleable(name: string): boolean {
  return !ownerOf(name) && !ALWAYS_ON.includes(name);
}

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
