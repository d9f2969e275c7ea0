import { hash } from 'node:crypto';
import { buffer } from 'node:stream/consumers';
import pTimeout from 'p-timeout';
import type { ArtifactFiles } from './files';

/** The same each time, so the check leaves one small object however often it runs. */
const SAMPLE = Buffer.from('Gongbu writes this to check that it can keep images.\n');
const SAMPLE_SHA256 = hash('sha256', SAMPLE);

const TRUSTED_MS = 30_000;
const DISTRUSTED_MS = 1000;
/** Less than the hub gives /readyz. */
const PATIENCE_MS = 3000;

/** Safe to show anyone: a code, and never a path or an address. */
export function codeOf(error: unknown): string {
  const { code, cause, name } = error as NodeJS.ErrnoException;
  if (typeof code === 'string') return code;
  return cause ? codeOf(cause) : name;
}

/** Whether the bucket or folder works, found by writing and reading back, and then remembered. */
export class StorageCheck {
  /** What the last check found wrong, if anything. */
  fault: string | undefined;
  private staleAt = 0;
  private running: Promise<string | undefined> | undefined;

  constructor(private readonly files: ArtifactFiles) {}

  /** Gives the fault. Only a stale finding is waited for, and all who ask share one check. */
  async look(): Promise<string | undefined> {
    if (performance.now() < this.staleAt) return this.fault;
    this.running ??= this.run().finally(() => (this.running = undefined));
    return pTimeout(this.running, { milliseconds: PATIENCE_MS, fallback: () => 'no answer' });
  }

  forget(): void {
    this.staleAt = 0;
  }

  private async run(): Promise<string | undefined> {
    this.fault = await this.roundTrip().catch(codeOf);
    this.staleAt = performance.now() + (this.fault ? DISTRUSTED_MS : TRUSTED_MS);
    return this.fault;
  }

  private async roundTrip(): Promise<string | undefined> {
    await this.files.put(SAMPLE_SHA256, SAMPLE);
    const read = await buffer(await this.files.read(SAMPLE_SHA256));
    return read.equals(SAMPLE) ? undefined : 'it gives back other bytes';
  }
}
