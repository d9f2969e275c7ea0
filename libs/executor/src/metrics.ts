import { Counter, Gauge } from 'prom-client';

export const underWay = new Gauge({
  name: 'hubu_executor_running',
  help: 'Billable work that this process is driving.',
});

export const cameToRest = new Counter({
  name: 'hubu_executor_outcomes_total',
  help: 'Billable work that this process took to an outcome, doubt included.',
  labelNames: ['status'],
});
