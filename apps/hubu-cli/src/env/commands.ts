import { Option, type Command } from 'commander';
import { lazy } from '../frame/lazy';

const run = lazy(() => import('./print-env'));

export function declareEnv(program: Command): void {
  const format = new Option('--format <format>', 'for eval "$(hubu env …)", or for a .env file');
  program
    .command('env')
    .description("print the variables that put an SDK's model calls under an agent's budget")
    .requiredOption('--agent <agent>', 'the agent that pays, by name or id')
    .option('--provider <name>', "point OpenAI's SDK at this OpenAI-compatible server instead")
    .addOption(format.choices(['shell', 'dotenv']).default('shell'))
    .action(run('printEnv'));
}
