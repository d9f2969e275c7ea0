import { Option, type Command } from 'commander';
import { lazy } from '../frame/lazy';

export function declareStack(program: Command): void {
  program
    .command('up')
    .description('run every service on this machine, setting them up the first time')
    .option('--port <n>', 'the first of the ports in a row that the services take (default: 8787)')
    .option('--detach', 'run in the background until "hubu down"')
    .option('--without <service...>', 'leave a service out: gongbu, engram')
    .addOption(new Option('--background').hideHelp())
    .action(lazy(() => import('./up'))('up'));

  program
    .command('down')
    .description('stop the stack that runs from this home; its data stays')
    .action(lazy(() => import('./down'))('down'));

  program
    .command('init')
    .description('set up running services: the hub, a starter policy, the credentials between them')
    .option('--first-link', 'print a sign-in link, if this home has never been signed in')
    .action(lazy(() => import('../setup/init'))('init'));

  program
    .command('demo')
    .description('watch an agent make four purchases, on a throwaway stack')
    .action(lazy(() => import('../demo/demo'))('demo'));

  program
    .command('doctor')
    .description('check the stack, and say how to fix what is wrong')
    .action(lazy(() => import('../doctor/doctor'))('doctor'));

  program
    .command('compose-secrets <folder> <postgres-address>', { hidden: true })
    .description('generate the secrets of docker-compose.yml')
    .action(lazy(() => import('./compose-secrets'))('composeSecrets'));
}
