import { basename, dirname, join } from 'node:path';
import type { Writable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { createStream } from 'rotating-file-stream';

const MAX_WAITING_BYTES = 4 * 1024 * 1024;
const REOPEN_PAUSE_MS = 250;

export function logFile(home: string, name: string): string {
  return join(home, 'logs', `${name}.log`);
}

export interface Log {
  write(text: string | Buffer): void;
  close(): Promise<void>;
}

/**
 * Appends to a file of 10 MB at most, and keeps the two before it. A full or slow disk costs log
 * lines while it lasts, and never holds up or stops a service.
 */
export function openLog(file: string): Log {
  let { stream, ended } = openStream(file);
  let openedAt = performance.now();
  return {
    write(text) {
      if (stream.errored && performance.now() - openedAt > REOPEN_PAUSE_MS) {
        ({ stream, ended } = openStream(file));
        openedAt = performance.now();
        // The write that failed may have left half a line.
        stream.write('\n');
      }
      if (stream.writable && stream.writableLength < MAX_WAITING_BYTES) stream.write(text);
    },
    close() {
      stream.end();
      return ended;
    },
  };
}

function openStream(file: string): { stream: Writable; ended: Promise<void> } {
  const stream = createStream(basename(file), {
    path: dirname(file),
    size: '10M',
    rotate: 2,
    mode: 0o600,
  });
  return { stream, ended: finished(stream).catch(() => undefined) };
}
