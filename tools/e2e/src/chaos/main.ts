import { randomInt } from 'node:crypto';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { SCRATCH_VARIABLE, scratchFolder } from '@hubu/testing';
import { Command, InvalidArgumentError } from 'commander';
import { openArena } from './arena';
import { audit } from './audit';
import { Faults } from './faults';
import { drawPlan, KINDS, VICTIMS, type Size } from './plan';
import { storm, type Bought } from './storm';

async function chaos(size: Size): Promise<void> {
  console.log(`Seed ${size.seed}: ${size.operations} operations and ${size.kills} kills`);
  const scratch = (process.env[SCRATCH_VARIABLE] = scratchFolder());
  const stops: (() => unknown)[] = [];
  try {
    const arena = await openArena(size.operations, (stop) => stops.unshift(stop));
    stops.unshift(() => {
      for (const name of VICTIMS) {
        writeFileSync(join(scratch, `${name}.log`), arena.stack[name].output);
      }
    });
    const faults = new Faults(arena);
    const bought = await storm(arena, faults, drawPlan(size));
    faults.requireSurvivors();
    const { kills, dropped, fullDisks } = faults.struck;
    console.log(`  ${kills} kills, ${dropped} messages dropped, ${fullDisks} full disks`);

    const violations = [...checkCoverage(bought), ...(await audit(arena, bought))];
    for (const violation of violations) console.error(`FAILED ${violation}`);
    if (violations.length > 0) process.exitCode = 1;
  } finally {
    for (const stop of stops) await stop();
  }
  if (process.exitCode) {
    console.error(`Seed ${size.seed} failed. Its databases and logs are in ${scratch}`);
  } else {
    rmSync(scratch, { recursive: true });
    console.log(`The promise held, in ${Math.round(process.uptime())} s.`);
  }
}

/** A stack that refused everything would keep its books right, and prove nothing. */
function checkCoverage(bought: readonly Bought[]): string[] {
  const gaps = KINDS.flatMap((kind) => {
    const answers = bought.filter(({ agent }) => agent.kind === kind).map(({ told }) => told);
    const count = (told: string): number => answers.filter((each) => each === told).length;
    const [denied, unclear] = [count('denied'), count('unclear')];
    const delivered = answers.length - denied - unclear;
    console.log(
      `  ${kind}: ${delivered} delivered, ${denied} denied, ${unclear} failed or unclear`,
    );
    return delivered < answers.length / 4 ? [`too few ${kind} operations were delivered`] : [];
  });
  const unreached = (['budget', 'pool'] as const).filter(
    (limit) => !bought.some(({ agent, told }) => agent.limit === limit && told === 'denied'),
  );
  return [...gaps, ...unreached.map((limit) => `no ${limit} ever denied an operation`)];
}

function wholeNumber(text: string): number {
  if (!/^\d{1,9}$/.test(text)) throw new InvalidArgumentError('Give a whole number.');
  return Number(text);
}

void new Command('npm run chaos --')
  .description('Buys work through real processes under faults, then checks the books.')
  .option('--seed <number>', 'of the work and the faults', wholeNumber, randomInt(1_000_000_000))
  .option('--kills <count>', 'of a service, with SIGKILL', wholeNumber, 200)
  .option('--operations <count>', 'images, model streams and priced tools', wholeNumber, 20_000)
  .action(chaos)
  .parseAsync();
