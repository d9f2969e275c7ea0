import { Option, type Command } from 'commander';
import { lazy } from '../frame/lazy';

export function declareStack(program: Command): void {
  program
    .command('up')
    .description('run every service on this machine, setting them up the first time')
    .option(
      '--port <n>',
      'the first of the ports in a row that the services take (default: the last one given, or 8787)',
    )
    .option('--detach', 'run in the background until "hubu down"')
    .option('--without <service...>', 'leave a service out: gongbu, engram')
    .addOption(new Option('--background').hideHelp())
    .action(lazy(() => import('./up'))('up'));

  program
    .command('down')
    .description('stop the stack that runs from this home; its data stays')
    .action(lazy(() => import('./down'))('down'));

  program
    .command('compose-secrets <folder> <postgres-address>', { hidden: true })
    .description('generate the secrets of docker-compose.yml')
    .action(lazy(() => import('./compose-secrets'))('composeSecrets'));
}
