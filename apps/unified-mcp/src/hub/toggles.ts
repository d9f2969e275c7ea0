import { BASELINE_MEMORY_TOOLS, ENGRAM_NAMESPACE } from '@hubu/contracts/engram';
import { ownerOf } from '@hubu/routing';
import type { Caller } from '../access/caller';
import type { HubDatabase } from '../database';
import type { HubChanges } from './hub-changes';

/** Without these two, nothing could be switched on again. */
const ALWAYS_ON = ['synapse_toggle_tool', 'synapse_list_tool_toggles'];

/** The baseline memory tools also answer under their connection's prefix. */
const SECOND_NAMES = new Map<string, string>(
  BASELINE_MEMORY_TOOLS.map((name) => [name, `${ENGRAM_NAMESPACE}__${name}`]),
);

/** The name under which a tool's toggle is kept, so that a tool with two names has one toggle. */
export function toggledName(name: string): string {
  return [...SECOND_NAMES].find(([, second]) => second === name)?.[0] ?? name;
}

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
    return new Set(rows.flatMap(({ tool }) => [tool, SECOND_NAMES.get(tool) ?? tool]));
  });
  return { disabledIn: ({ hubId }) => read(hubId) };
}
