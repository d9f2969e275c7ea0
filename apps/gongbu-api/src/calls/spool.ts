import { randomUUID } from 'node:crypto';
import { open, unlink, type FileHandle } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import PQueue from 'p-queue';
import { noteGarbage } from './garbage';

/** Answers that are arriving may hold this much memory between them; the rest wait on disk. */
const MEMORY_BYTES = 8 * 1024 * 1024;
/** Reading an answer this small costs too little to make it wait its turn. */
const SMALL_BYTES = 64 * 1024;

const largeAnswers = new PQueue({ concurrency: 1 });
let bytesInMemory = 0;

export class TooLargeError extends Error {}

/**
 * Receives a body at its sender's pace, then lends it whole to `use`, one large body at a time.
 * So hundreds of images can arrive at once in bounded memory, and a slow one delays no other.
 */
export async function spool<Result>(
  body: AsyncIterable<Buffer>,
  limitBytes: number,
  use: (bytes: Buffer) => Promise<Result> | Result,
): Promise<Result> {
  const head: Buffer[] = [];
  let headBytes = 0;
  let size = 0;
  let tail: FileHandle | undefined;

  async function lend(): Promise<Result> {
    const bytes = Buffer.concat(head.splice(0), size);
    await tail?.read(bytes, headBytes, size - headBytes, 0);
    return use(bytes);
  }

  try {
    for await (const chunk of body) {
      size += chunk.length;
      if (size > limitBytes) throw new TooLargeError();
      if (tail || (size > SMALL_BYTES && bytesInMemory + chunk.length > MEMORY_BYTES)) {
        tail ??= await openNamelessFile();
        await tail.appendFile(chunk);
        noteGarbage(chunk.length / 2);
      } else {
        head.push(chunk);
        headBytes += chunk.length;
        bytesInMemory += chunk.length;
      }
    }
    return await (size > SMALL_BYTES ? largeAnswers.add(lend, { throwOnTimeout: true }) : lend());
  } finally {
    bytesInMemory -= headBytes;
    noteGarbage(size);
    await tail?.close();
  }
}

/** With no name, the file goes when it is closed, even by a crash. */
async function openNamelessFile(): Promise<FileHandle> {
  const path = join(tmpdir(), `gongbu-${randomUUID()}`);
  const file = await open(path, 'wx+', 0o600);
  await unlink(path);
  return file;
}
