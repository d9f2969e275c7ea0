import { basename, dirname, join } from 'node:path';
import type { Writable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { createStream } from 'rotating-file-stream';

const MAX_WAITING_BYTES = 4 * 1024 * 1024;

export function logFile(home: string, name: string): string {
  return join(home, 'logs', `${name}.log`);
}

export interface Log {
  write(text: string | Buffer): void;
  close(): Promise<void>;
}

/**
 * Appends to a file of 10 MB at most, and keeps the two before it. A full or slow disk costs log
 * lines, and never holds up or stops a service.
 */
export function openLog(file: string): Log {
  const stream: Writable = createStream(basename(file), {
    path: dirname(file),
    size: '10M',
    rotate: 2,
    mode: 0o600,
  });
  const ended = finished(stream).catch(() => undefined);
  return {
    write(text) {
      if (stream.writable && stream.writableLength < MAX_WAITING_BYTES) stream.write(text);
    },
    close() {
      stream.end();
      return ended;
    },
  };
}
