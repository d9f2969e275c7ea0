import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import type { ServiceProcess } from './service-process';

/** Until `during` ends, the kernel refuses all of this one process's writes to files. Needs Linux. */
export async function withFullDisk(
  { pid }: ServiceProcess,
  during: () => Promise<unknown>,
): Promise<void> {
  const limitFileSize = (bytes: string): Promise<unknown> =>
    promisify(execFile)('prlimit', [`--pid=${pid}`, `--fsize=${bytes}:`]);
  await limitFileSize('0');
  await during().finally(() => limitFileSize('unlimited'));
}
