import { Option, type Command } from 'commander';
import { lazy } from '../frame/lazy';
import { agentOption, wholeNumber, withRecurrence, withWindow } from '../frame/options';

const run = lazy(() => import('./actions'));

export function declareBudget(program: Command): void {
  const budget = program.command('budget').description('create, change and revoke hard limits');
  withRecurrence(withWindow(budget.command('create')))
    .description('give an agent a budget')
    .addOption(agentOption('the agent').makeOptionMandatory())
    .requiredOption('--amount <amount>', 'the limit, such as 20.00')
    .option('--currency <code>', 'usd or usdc (default: usd)')
    .action(run('createBudget'));
  budget
    .command('list')
    .description('list budgets and what is left of each')
    .addOption(agentOption('only this agent'))
    .option('--all', 'include expired and revoked budgets')
    .action(run('listBudgets'));

  const forOne = (name: string, description: string): Command =>
    budget
      .command(name)
      .description(description)
      .option('--budget-id <id>', 'the budget')
      .addOption(agentOption('or the one current budget of this agent').conflicts('budgetId'))
      .addOption(new Option('--pool <pool>', 'or this pool').conflicts(['budgetId', 'agentId']));
  forOne('update', 'set a new total limit; what was spent still counts')
    .requiredOption('--amount <amount>', 'the new total, not an increase')
    .option('--expected-revision <number>', 'refuse unless this is the latest', wholeNumber(1))
    .option('--reason <text>', 'why, for the record')
    .option('-y, --yes', 'do not ask first')
    .action(run('updateBudget'));
  forOne('top-up', 'add to the present period only')
    .requiredOption('--amount <amount>', 'how much more')
    .option('--reason <text>', 'why, for the record')
    .option('--key <key>', 'names this top-up, so that repeating it adds nothing')
    .action(run('topUpBudget'));
  forOne('periods', 'show what each period had and used').action(run('showPeriods'));
  forOne('history', "show each version of a budget's limit").action(run('showBudgetHistory'));
  forOne('revoke', 'stop new spending from a budget, for good').action(run('revokeBudget'));
}
