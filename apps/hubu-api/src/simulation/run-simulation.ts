import { randomInt } from 'node:crypto';
import { rmSync } from 'node:fs';
import { dirname } from 'node:path';
import { createTestDatabase, startPostgres } from '@hubu/testing';
import { Command } from 'commander';
import { COMMANDS_PER_EPISODE, simulate } from './simulate';

/** Half of the episodes run on each engine; a single one runs on both. */
async function runSimulation({
  seed,
  commands,
}: {
  seed: number;
  commands: number;
}): Promise<void> {
  const seeds = Array.from(
    { length: Math.ceil(commands / COMMANDS_PER_EPISODE) },
    (_, i) => seed + i,
  );
  const half = Math.ceil(seeds.length / 2);
  const postgres = await startPostgres();
  if (!postgres) throw new Error('Install PostgreSQL or micromamba to run the simulation.');
  const file = await createTestDatabase('sqlite');
  try {
    const runs = {
      SQLite: [file, seeds.slice(0, half)],
      PostgreSQL: [postgres.url, seeds.slice(-half)],
    } as const;
    for (const [engine, [url, own]] of Object.entries(runs)) {
      console.log(`${engine}: seeds ${own[0]} to ${own.at(-1)}`);
      const coverage = await simulate(url, own);
      const judged = [...coverage.values()].reduce((sum, count) => sum + count, 0);
      console.log(
        `  ${own.length * COMMANDS_PER_EPISODE} commands; the ${judged} answers that arrived ` +
          `agree with the model, and are of ${coverage.size} kinds`,
      );
    }
  } finally {
    await postgres.stop();
    rmSync(dirname(file), { recursive: true });
  }
}

void new Command('npm run simulate --')
  .description('Runs random money commands against the real rules, and judges them by a model.')
  .option('--seed <number>', 'of the first episode', Number, randomInt(1_000_000_000))
  .option('--commands <count>', `in episodes of ${COMMANDS_PER_EPISODE}`, Number, 1_000_000)
  .action(runSimulation)
  .parseAsync();
