import { simulate } from './simulate';

// One of the simulation's processes. It prints its coverage, or else why it failed.
const [databaseUrl = '', ...seeds] = process.argv.slice(2);
simulate(databaseUrl, seeds.map(Number)).then(
  (coverage) => console.log(JSON.stringify([...coverage])),
  (error: Error) => {
    console.error(error);
    process.exitCode = 1;
  },
);
