import { mkdir, open } from 'node:fs/promises';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import writeFileAtomic from 'write-file-atomic';

/** Each read is a trip to the thread pool, and Node's own size makes 16 for every megabyte. */
const READ_BYTES = 512 * 1024;

/** Images by their hex SHA-256, so that equal ones are kept once and no caller names a path. */
export interface ArtifactFiles {
  /** Resolves once the file would survive a power cut. */
  put(sha256: string, bytes: Buffer): Promise<void>;
  read(sha256: string): Promise<Readable>;
}

export async function openArtifactFiles(folder: string): Promise<ArtifactFiles> {
  await mkdir(folder, { recursive: true, mode: 0o700 });
  return {
    async put(sha256, bytes) {
      await writeFileAtomic(join(folder, sha256), bytes, { mode: 0o600 });
      const directory = await open(folder);
      await directory.sync().finally(() => directory.close());
    },
    read: async (sha256) =>
      (await open(join(folder, sha256))).createReadStream({ highWaterMark: READ_BYTES }),
  };
}
