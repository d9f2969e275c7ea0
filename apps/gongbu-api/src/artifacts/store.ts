import type { Reader } from '@hubu/database';
import { tables, type Artifact } from '../generated';

export async function findArtifact(reader: Reader, id: string): Promise<Artifact | undefined> {
  return (await reader.find(tables.artifact, ['id'], [[id]]))[0];
}

export function artifactsOf(reader: Reader, executionId: string): Promise<Artifact[]> {
  return reader.select(tables.artifact, 'WHERE "executionId" = ? ORDER BY "position"', [
    executionId,
  ]);
}
