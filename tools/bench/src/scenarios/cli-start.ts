import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { builtFile } from '@hubu/testing';
import { round, type Scenario } from '../figure';
import { compareTimes } from '../load/timing';

const SAMPLES = 20;

function node(...args: string[]): () => Promise<unknown> {
  return () => promisify(execFile)(process.execPath, args);
}

export const cliStart: Scenario = {
  summary: 'hubu --help, beside Node doing no work',
  async run(run) {
    const works = { help: node(builtFile('hubu-cli'), '--help'), bare: node('--eval', '') };
    const { help, bare } = await compareTimes(works, SAMPLES);
    run.report({
      name: "time of hubu --help, of bare Node's",
      value: help / bare,
      unit: 'x',
      atMost: 3,
      basis: `${round(help)} and ${round(bare)} ms`,
    });
  },
};
