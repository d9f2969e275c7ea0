import type { Command } from 'commander';
import { lazy } from '../frame/lazy';

const run = lazy(() => import('./actions'));

export function declareMember(program: Command): void {
  const member = program.command('member').description("invite and manage the hub's people");
  member.command('list').description('list members and their roles').action(run('listMembers'));
  member
    .command('invite <email>')
    .description('print a one-time link that lets a person join; safe to repeat')
    .option('--role <role>', 'reader, user or admin (default: user, or reader with --group)')
    .option('--group <group>', 'a group to join, whose role they then have')
    .action(run('invite'));
  member
    .command('invitations')
    .description('list the invitations that are still open')
    .action(run('listInvitations'));
  member.command('uninvite <email>').description('withdraw an invitation').action(run('uninvite'));
  member
    .command('role <email> <role>')
    .description("set a member's own role: reader, user or admin")
    .action(run('setRole'));
  member
    .command('remove <email>')
    .description('end all access of a member and of their agents, at once')
    .option('-y, --yes', 'go ahead even though they have agents')
    .action(run('removeMember'));
  member
    .command('password')
    .description('set your own password, typed unseen or piped in')
    .option('--email <email>', 'the email to sign in with, if you have none yet')
    .action(run('setPassword'));
  member
    .command('link <email>')
    .description('print a one-time sign-in link for a member who is locked out (operator)')
    .option('--hub <slug>', 'their hub (default: the one that you are signed in to)')
    .action(run('printRecoveryLink'));
}
