import { id, noInput, Refusal } from '@hubu/contracts';
import type { ToolToggleView } from '@hubu/contracts/hub';
import { z } from 'zod';
import type { Caller } from '../access/caller';
import type { Catalog } from '../dispatch/catalog';
import type { Tool } from '../dispatch/tool';
import type { ToolToggle } from '../generated';
import { isToggleable, toggledName } from '../hub/toggles';
import { administrationTool } from '../members/administration-tool';
import type { Parts } from '../parts';

export function toggleTools({ database, hubChanges }: Parts, catalog: Catalog): Tool[] {
  /** A toggle outlives its tool, so that a connection mounted again does not switch it on. */
  async function fullName(caller: Caller, sent: string): Promise<string | Refusal> {
    if (!isToggleable(sent)) {
      return new Refusal('tool_not_toggleable', `${sent} is part of Hubu itself, and is always on`);
    }
    if (await database.prisma.toolToggle.count({ where: { hubId: caller.hubId, tool: sent } })) {
      return sent;
    }
    const tool = await catalog.findFor(caller, sent);
    if (!tool)
      return new Refusal('tool_not_found', `this hub has no tool ${sent}; give its full name`);
    return tool instanceof Refusal ? tool : tool.listing.name;
  }

  return [
    administrationTool({
      name: 'synapse_toggle_tool',
      description:
        'Switch one tool on or off for everyone on this hub, at once. A disabled tool is not ' +
        "listed and cannot be called by any route. Hubu's core tools cannot be switched off.",
      arguments: z.strictObject({
        tool: id.describe('The full name, such as github__delete_file.'),
        enabled: z.boolean(),
      }),
      async run({ tool: sent, enabled }, { caller, audit }) {
        const tool = await fullName(caller, toggledName(sent));
        if (tool instanceof Refusal) return tool;
        audit.about(`${tool} ${enabled ? 'on' : 'off'}`);
        const { hubId, memberId } = caller;
        return hubChanges.write(hubId, async (prisma) => {
          const { name } = await prisma.member.findUniqueOrThrow({ where: { id: memberId } });
          const row = { hubId, tool, enabled, changedBy: name, changedAt: new Date() };
          const where = { hubId_tool: { hubId, tool } };
          return viewOf(await prisma.toolToggle.upsert({ where, create: row, update: row }));
        });
      },
    }),
    administrationTool({
      name: 'synapse_list_tool_toggles',
      reads: 'reader',
      description: 'List the tools that an admin has switched off or back on. All others are on.',
      arguments: noInput,
      async run(_, { caller: { hubId } }) {
        const query = { where: { hubId }, orderBy: { tool: 'asc' } } as const;
        return { toggles: (await database.prisma.toolToggle.findMany(query)).map(viewOf) };
      },
    }),
  ];
}

function viewOf({ tool, enabled, changedBy, changedAt }: ToolToggle): ToolToggleView {
  return { tool, enabled, changed_by: changedBy, changed_at: changedAt.toISOString() };
}
