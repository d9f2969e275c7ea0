import { Presets, SingleBar } from 'cli-progress';

/** Runs `work` under a progress bar on standard error, drawn only on a terminal. */
export async function withProgress<Result>(
  label: string,
  work: (show: (share: number) => void) => Promise<Result>,
): Promise<Result> {
  const bar = new SingleBar(
    { format: `${label} {bar} {percentage}%`, clearOnComplete: true },
    Presets.shades_classic,
  );
  bar.start(1, 0);
  try {
    return await work((share) => bar.update(share));
  } finally {
    bar.stop();
  }
}
