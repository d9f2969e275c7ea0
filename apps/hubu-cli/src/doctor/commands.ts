import type { Command } from 'commander';
import { lazy } from '../frame/lazy';

export function declareDoctor(program: Command): void {
  program
    .command('doctor')
    .description('check the stack, and say how to fix what is wrong')
    .action(lazy(() => import('./doctor'))('doctor'));
}
