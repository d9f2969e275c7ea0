import { basename } from 'node:path';
import {
  DEFAULT_COLLECTION,
  MAX_CONTENT_LENGTH,
  MAX_IMPORT_BATCH,
  memoryName,
} from '@hubu/contracts/engram';
import type { Cli } from '../frame/cli';
import { exitCodes } from '../frame/cli-error';
import { callMemory } from './call-memory';
import { findNotes, readDocument, type ImportedDocument } from './read-folder';

interface ImportOptions {
  group: string;
  collection?: string;
  overwrite?: boolean;
}

const CONFLICT = 'it changed both here and in memory; add --overwrite to let the file win';

export async function importFiles(cli: Cli, options: ImportOptions, path: string): Promise<void> {
  const { folder, files } = findNotes(path);
  const named = memoryName.safeParse(basename(folder)).data ?? DEFAULT_COLLECTION;
  const { group, collection = named, overwrite } = options;
  const counts = { created: 0, updated: 0, unchanged: 0, empty: 0 };
  const skipped: { file: string; reason: string }[] = [];

  let batch: ImportedDocument[] = [];
  let batchLength = 0;
  const send = async (done: number): Promise<void> => {
    const sent = { group, collection, overwrite, documents: batch };
    for (const { source, outcome } of (await callMemory(cli, 'engram_import', sent)).documents) {
      if (outcome === 'conflict') skipped.push({ file: source, reason: CONFLICT });
      else counts[outcome]++;
    }
    [batch, batchLength] = [[], 0];
    cli.out.note(`${done} of ${files.length} files`);
  };

  for (const [done, file] of files.entries()) {
    const document = readDocument(folder, file);
    if (document === undefined) counts.empty++;
    else if (typeof document === 'string') skipped.push({ file, reason: document });
    else {
      const isFull =
        batch.length === MAX_IMPORT_BATCH ||
        batchLength + document.content.length > MAX_CONTENT_LENGTH;
      if (isFull && batch.length > 0) await send(done);
      batch.push(document);
      batchLength += document.content.length;
    }
  }
  if (batch.length > 0) await send(files.length);

  for (const { file, reason } of skipped) cli.out.warn(`${file} was not imported: ${reason}.`);
  if (skipped.length > 0) process.exitCode = exitCodes.failed;
  cli.out.result({ group, collection, ...counts, skipped }, () => {
    const tally = Object.entries({ ...counts, skipped: skipped.length })
      .filter(([, count]) => count > 0)
      .map(([outcome, count]) => `${count} ${outcome}`);
    cli.out.line(`${group}/${collection}: ${tally.join(', ')}.`);
  });
}
