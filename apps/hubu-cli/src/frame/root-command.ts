import { Command, Option } from 'commander';
import type { Display } from '../terminal/output';

export interface Globals extends Display {
  url?: string;
  home?: string;
}

const FOOTER = `
Exit codes:
  0 done   1 refused or failed   2 bad usage   3 service unavailable
  4 credential missing or not allowed   5 spend denied   6 spend needs approval

New here? Run "hubu up", then "hubu agent add NAME --budget 20.00".`;

/** `hubu` with its global options, which commander accepts before or after a subcommand. */
export function createRootCommand(): Command {
  return new Command('hubu')
    .description('Give agents tools and money, with hard budgets and an exact ledger.')
    .option('--url <url>', "Hubu's address (else HUBU_URL, else the profile's)")
    .option('--home <dir>', 'folder of the profile and local stack (else HUBU_HOME, else ~/.hubu)')
    .option('--json', 'print JSON for scripts')
    .addOption(
      new Option('--color <when>', 'colour the output')
        .choices(['auto', 'always', 'never'])
        .default('auto'),
    )
    .addOption(new Option('--round <unit>', 'show amounts rounded, in tables').choices(['cents']))
    .configureHelp({ showGlobalOptions: true })
    .showHelpAfterError('Add --help to see how to use this command.')
    .addHelpText('after', FOOTER)
    .exitOverride();
}
