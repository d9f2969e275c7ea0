import type { Command } from 'commander';
import { lazy } from '../frame/lazy';

export function declareDemo(program: Command): void {
  program
    .command('demo')
    .description('watch an agent make four purchases, on a throwaway stack')
    .action(lazy(() => import('./demo'))('demo'));
}
