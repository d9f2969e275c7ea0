import type { Catalog } from '../dispatch/catalog';
import type { HubHandlers } from '../http';
import { isToggleable, toggledName } from '../hub/toggles';
import type { Parts } from '../parts';
import type { ToolReview } from '../tool-review/tool-review';

/** Unlike an MCP client's list, this one shows what is switched off, so that it can be switched on. */
export function listTools(
  { availability, toggles }: Parts,
  catalog: Catalog,
  review: ToolReview,
): HubHandlers['listTools'] {
  return async (_, caller) => {
    const shown = await catalog.listFor(caller, availability.conditions);
    const on = shown.map(({ listing: { name }, role }) => ({ name, role, enabled: true }));
    const disabled = new Set([...(await toggles.disabledIn(caller))].map(toggledName));
    const off = [...disabled].map((name) => ({
      name,
      role: null,
      enabled: false,
    }));
    const tools = [...on, ...off].map((tool) => ({ ...tool, toggleable: isToggleable(tool.name) }));
    return {
      tools: tools.sort((a, b) => (a.name < b.name ? -1 : 1)),
      waiting_count: (await review.waiting(caller.hubId)).length,
    };
  };
}
