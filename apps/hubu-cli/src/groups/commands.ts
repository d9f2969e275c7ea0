import type { Command } from 'commander';
import { lazy } from '../frame/lazy';

const run = lazy(() => import('./actions'));

export function declareGroup(program: Command): void {
  const group = program.command('group').description('give roles to several members at once');
  group
    .command('list')
    .description('list groups, with their roles and members')
    .action(run('listGroups'));
  group.command('create <group>').description('create an empty group').action(run('createGroup'));
  group
    .command('delete <group>')
    .description('delete a group; its members stay')
    .action(run('deleteGroup'));
  group
    .command('add <group> <email>')
    .description('put a member in a group')
    .action(run('addToGroup'));
  group
    .command('remove <group> <email>')
    .description('take a member out of a group')
    .action(run('removeFromGroup'));
  group
    .command('grant <group> <role>')
    .description('grant a group a role on the hub: reader, user or admin')
    .action(run('grant'));
  group
    .command('revoke <group>')
    .description("take away a group's role")
    .action(run('revokeGrant'));
}
