import { Option, type Command } from 'commander';
import { lazy } from '../frame/lazy';

const run = lazy(() => import('./actions'));

export function declareExecution(program: Command): void {
  const execution = program
    .command('execution')
    .description("inspect and resolve Gongbu's executions");
  const forOne = (name: string, description: string): Command =>
    execution.command(name).description(description).argument('<execution-id>', 'the execution');

  forOne('show', 'show an execution and its artifacts').action(run('showExecution'));
  forOne('reconcile', 'resolve an execution whose outcome is in doubt')
    .addOption(
      new Option('--action <action>', 'ask the provider again, book its bill, or free the hold')
        .choices(['reinspect', 'settle', 'release'])
        .makeOptionMandatory(),
    )
    .option('--provider-reference <text>', "where the provider's records show it (settle, release)")
    .option('--note <text>', 'how you know')
    .option('--billed-amount <amount>', 'what to book (default: the reported cost, else the quote)')
    .option('--action-id <id>', 'repeating an id repeats nothing (default: a new one)')
    .action(run('reconcileExecution'));
  forOne('attest', 'check that a FLUX run stored no key or signed URL').action(
    run('attestRedaction'),
  );
}
