import type { Command } from 'commander';
import type { Cli } from './cli';
import type { Globals } from './root-command';

/** What a command does: it gets the frame, its own options, then its positional arguments. */
type Action = (cli: Cli, options: never, ...positionals: never[]) => Promise<void> | void;

type ActionName<Module> = {
  [Name in keyof Module]: Module[Name] extends Action ? Name : never;
}[keyof Module];

/**
 * Names a module's actions without loading it, so that only the command which runs pays for its
 * imports: `const run = lazy(() => import('./actions'))`, then `.action(run('createBudget'))`.
 */
export function lazy<Module>(
  load: () => Promise<Module>,
): (name: ActionName<Module>) => (this: Command) => Promise<void> {
  return (name) =>
    async function () {
      const [{ createCli }, module] = await Promise.all([import('./cli'), load()]);
      const cli = createCli(this.optsWithGlobals<Globals>());
      await (module[name] as Action)(cli, this.opts() as never, ...(this.processedArgs as never[]));
    };
}
