import { Refusal } from '@hubu/contracts';
import { v7 as uuid } from 'uuid';
import { originOf } from '../connections/administration/connection-admin';
import { dropCredentials, insertConnection } from '../connections/administration/store';
import type { Connection, PrismaClient } from '../generated';
import type { ImportedDocument } from './api';

/** Some clients stop at 128 tools in all. */
const MAX_LISTED_TOOLS = 100;

export interface ImportChoices {
  namespace: string;
  auth_type: Connection['authType'];
  token_header?: string;
  display_name?: string;
  compact?: boolean;
  replace?: boolean;
}

/** Mounts the API, or replaces an earlier import of it. Run it inside `hubChanges.write`. */
export async function storeImport(
  prisma: PrismaClient,
  hubId: string,
  choices: ImportChoices,
  { title, baseUrl: url, toolCount, tools, operations }: ImportedDocument,
): Promise<Refusal | undefined> {
  const { namespace, auth_type: authType } = choices;
  const where = { hubId, namespace, transport: 'openapi' } as const;
  const before = await prisma.connection.findFirst({ where });
  if (before && !choices.replace) {
    return new Refusal(
      'connection_exists',
      `namespace: '${namespace}' is already imported; set replace to update it, or pick another`,
    );
  }
  const settings = {
    url,
    authType,
    tokenCarrier: choices.token_header ?? null,
    displayName: choices.display_name ?? before?.displayName ?? title,
    compact: choices.compact ?? (before?.compact || toolCount > MAX_LISTED_TOOLS),
  };
  const connection = before ?? (await insertConnection(prisma, hubId, { ...where, ...settings }));
  if (connection instanceof Refusal) return connection;

  const { id: connectionId } = connection;
  const isOtherParty =
    originOf(settings) !== originOf(connection) || authType !== connection.authType;
  if (isOtherParty) await dropCredentials(prisma, connectionId);
  await prisma.toolList.deleteMany({ where: { connectionId } });
  await prisma.importedApi.deleteMany({ where: { connectionId } });
  const toolListId = uuid();
  await prisma.toolList.createMany({ data: { id: toolListId, connectionId, content: tools } });
  await prisma.importedApi.createMany({ data: { connectionId, operations } });
  await prisma.connection.update({
    where: { id: connectionId },
    data: {
      ...settings,
      toolListId,
      revision: { increment: 1 },
      ...(isOtherParty && { sealedOAuthClient: null, needsOAuthClient: false }),
    },
  });
  return undefined;
}
