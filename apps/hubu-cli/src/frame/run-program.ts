import { CommanderError, type Command } from 'commander';
import { exitCodes } from './cli-error';
import type { Globals } from './root-command';

/** Runs the command line, and turns each way of failing into a message and an exit code. */
export async function runProgram(program: Command): Promise<void> {
  // A reader such as `head` may leave before the output ends.
  process.stdout.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code !== 'EPIPE') throw error;
    process.exit();
  });

  try {
    // As a global option, `--version` would take the value of `register agent --version`.
    const args = process.argv.slice(2);
    await program.parseAsync(
      /^(-V|--version)$/.test(args[0] ?? '') ? ['version', '--short'] : args,
      { from: 'user' },
    );
  } catch (error) {
    if (error instanceof CommanderError) {
      process.exitCode = error.exitCode === 0 ? 0 : exitCodes.usage;
      return;
    }
    const { reportFailure } = await import('./report-failure');
    reportFailure(error, program.opts<Globals>().json);
  }
}
