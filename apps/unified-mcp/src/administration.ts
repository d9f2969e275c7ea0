import { agentTools } from './agents/agent-tools';
import { auditTool } from './audit/tool';
import type { Catalog } from './dispatch/catalog';
import type { Tool } from './dispatch/tool';
import { invitationTools } from './invitations/tools';
import type { Parts } from './parts';
import { toggleTools } from './toggles/tools';
import { groupTools } from './members/group-tools';
import { memberTools } from './members/member-tools';
import type { Roster } from './members/roster';

export function administrationTools(parts: Parts, roster: Roster, catalog: Catalog): Tool[] {
  const { prisma } = parts.database;
  return [
    ...invitationTools(parts, roster),
    ...memberTools(prisma, roster),
    ...groupTools(prisma, roster),
    ...agentTools(prisma, roster),
    ...toggleTools(parts, catalog),
    auditTool(parts),
  ];
}
