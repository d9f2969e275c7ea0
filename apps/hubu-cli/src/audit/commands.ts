import type { Command } from 'commander';
import { lazy } from '../frame/lazy';
import { agentOption, withPaging } from '../frame/options';

const run = lazy(() => import('./actions'));

export function declareAudit(program: Command): void {
  const audit = program.command('audit').description('read who called or changed what on the hub');
  withPaging(withFilters(audit.command('list', { isDefault: true })), 1000)
    .description('list audit rows, newest first')
    .action(run('listAudit'));
  withFilters(audit.command('export'))
    .description('write every matching row as CSV, to standard output')
    .action(run('exportAudit'));
}

function withFilters(command: Command): Command {
  return command
    .option('--event <event>', 'tool_call, admin_action, sign_in or rate_limit')
    .option('--outcome <outcome>', 'ok, error, denied, parked or unknown')
    .option('--target <name>', "a tool's full name, or an action")
    .option('--member <email>', 'only this member, by email or id')
    .addOption(agentOption('only this agent'))
    .option('--token-id <id>', 'only this token')
    .option('--since <time>', 'an RFC 3339 time, a date for midnight UTC, or as long ago as 30d')
    .option('--until <time>', 'the first moment to leave out');
}
