import { cpus } from 'node:os';
import { startPostgres, SCRATCH_VARIABLE, scratchFolder, type PostgresServer } from '@hubu/testing';
import { rmSync } from 'node:fs';
import { Argument, Command } from 'commander';
import { formatFigure, isMet, type Run } from './figure';
import { scenarios } from './scenarios';

async function bench(
  names: string[],
  options: Pick<Run, 'roundSeconds' | 'operations' | 'chunks' | 'cranfield' | 'only'>,
): Promise<void> {
  console.log(`${cpus().length} × ${cpus()[0]?.model}, Node ${process.versions.node}`);
  const scratch = (process.env[SCRATCH_VARIABLE] = scratchFolder());
  let postgres: PostgresServer | undefined;
  const stops: (() => unknown)[] = [];
  const run: Run = {
    ...options,
    async postgresUrl() {
      postgres ??= await startPostgres({ durable: true });
      if (!postgres) throw new Error('Install PostgreSQL or micromamba to run this scenario.');
      return postgres.url;
    },
    report(figure) {
      console.log(formatFigure(figure));
      if (!isMet(figure)) process.exitCode = 1;
    },
    atEnd: (stop) => stops.unshift(stop),
  };

  try {
    for (const [name, scenario] of Object.entries(scenarios)) {
      if (names.length > 0 && !names.includes(name)) continue;
      console.log(`\n${name}: ${scenario.summary}`);
      try {
        await scenario.run(run);
      } finally {
        for (const stop of stops.splice(0)) await stop();
      }
    }
  } finally {
    await postgres?.stop();
    rmSync(scratch, { recursive: true, force: true });
  }
}

void new Command('npm run bench --')
  .description('Measures the built services, and exits with 1 if a target is missed.')
  .addArgument(new Argument('[scenario...]', 'all unless given').choices(Object.keys(scenarios)))
  .option('--round-seconds <seconds>', 'the length of each timed round', Number, 3)
  .option('--operations <count>', 'the size of a large store', Number, 1_000_000)
  .option('--chunks <count>', 'the size of a large memory', Number, 100_000)
  .option('--cranfield <folder>', 'where the Cranfield collection is, to judge memory search')
  .option('--only <pattern>', "time only the survey's cases whose names match")
  .action(bench)
  .parseAsync();
