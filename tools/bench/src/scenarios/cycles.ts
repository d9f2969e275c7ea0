import { fork } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import type { Engine } from '@hubu/database';
import { round, type Scenario } from '../figure';
import { connect } from '../load/http';
import { checkBooks, openMarket, purchase, type Buyer } from '../load/purchases';
import { compareRates, residentMegabytes } from '../load/timing';

const AGENTS = 8;

/** The least share of the baseline's rate, in percent, by number of clients. */
const TARGETS: Record<Engine, Record<number, number | undefined>> = {
  sqlite: { 64: 60, 1: 25 },
  postgresql: { 64: 35 },
};

export function cycles(engine: Engine): Scenario {
  return {
    summary: `durable authorize, claim and settle on ${engine}, beside Express doing no work`,
    async run(run) {
      const market = await openMarket(run, engine, AGENTS);
      const baseline = fork(join(__dirname, '../load/bare-express.ts'));
      run.atEnd(() => baseline.kill());
      const idle = connect((await once(baseline, 'message'))[0]);
      run.atEnd(() => idle.close());
      const bystander = { ...(market.buyers[0] as Buyer) };
      const works = { hubu: market.purchase, express: () => purchase(idle, bystander) };

      let megabytes = 0;
      for (const clients of [64, 1]) {
        const { hubu, express } = await compareRates(works, clients, run.roundSeconds);
        run.report({
          name: `cycle rate at ${clients} client${clients > 1 ? 's' : ''}, of the baseline's`,
          value: (hubu / express) * 100,
          unit: '%',
          atLeast: TARGETS[engine][clients],
          basis: `${round(hubu)} and ${round(express)} a second`,
        });
        megabytes = Math.max(megabytes, residentMegabytes(market.service.pid));
      }
      run.report({ name: 'memory of hubu-api', value: megabytes, unit: 'MB', atMost: 250 });
      await checkBooks(market);
    },
  };
}
