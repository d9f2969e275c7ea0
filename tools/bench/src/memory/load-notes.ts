import type { MemoryResult } from '@hubu/contracts/engram';
import type { Engine } from '@hubu/database';
import {
  connectLightMcp,
  createTestDatabase,
  startEngram,
  type CallTool,
  type EngramMember,
  type TestEngram,
} from '@hubu/testing';
import type { Run } from '../figure';
import type { Note } from './judged-set';

const BATCH = 100;

export interface LoadedMemory {
  engram: TestEngram;
  member: EngramMember;
  call: CallTool;
  /** Each document's source, by its id. */
  sources: Map<string, string>;
}

/** A new Engram with the built-in embedder, filled through its own import tool. */
export async function loadNotes(
  run: Run,
  engine: Engine,
  notes: readonly Note[],
): Promise<LoadedMemory> {
  const server = engine === 'postgresql' ? await run.postgresUrl() : undefined;
  const engram = await startEngram(await createTestDatabase(engine, server));
  run.atEnd(() => engram.stop());
  const member = await engram.join('user');
  const call = await connectLightMcp(run, member);

  const sources = new Map<string, string>();
  for (let start = 0; start < notes.length; start += BATCH) {
    const documents = notes.slice(start, start + BATCH);
    const saved = await call('engram_import', { group: 'shared', documents });
    for (const row of (saved as MemoryResult<'engram_import'>).documents) {
      sources.set(row.document_id, row.source);
    }
  }
  return { engram, member, call, sources };
}
