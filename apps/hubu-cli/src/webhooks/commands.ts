import { Option, type Command } from 'commander';
import { lazy } from '../frame/lazy';

const run = lazy(() => import('./actions'));

export function declareWebhook(program: Command): void {
  const webhook = program
    .command('webhook')
    .description('be told of approvals, budgets running out and claims to reconcile');
  webhook
    .command('add <url>')
    .description('send notifications to an address')
    .addOption(
      new Option('--format <format>', 'slack for hooks.slack.com, else standard').choices([
        'standard',
        'slack',
      ]),
    )
    .option('--console-url <url>', "where links lead (default: the hub's address)")
    .action(run('addWebhook'));
  webhook
    .command('list')
    .description('list webhooks and how they fare')
    .action(run('listWebhooks'));
  webhook.command('test <id>').description('send a test notification').action(run('testWebhook'));
  webhook.command('remove <id>').description('stop sending to one').action(run('removeWebhook'));
}
