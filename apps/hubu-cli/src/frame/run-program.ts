import { harmless } from '@hubu/json';
import { CommanderError, type Command } from 'commander';
import { CliError, exitCodes } from './cli-error';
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
    const failure = asCliError(error);
    process.stderr.write(program.opts<Globals>().json ? asJson(failure) : asText(failure));
    process.exitCode = failure.exitCode;
  }
}

/** The system's refusals, such as a full disk, explain themselves. Anything else is a bug. */
function asCliError(error: unknown): CliError {
  if (error instanceof CliError) return error;
  if (error instanceof Error && 'syscall' in error) return new CliError(error.message);
  throw error;
}

function asText({ message, nextStep }: CliError): string {
  const lines = `error: ${message}${nextStep ? `\n${nextStep}` : ''}`.split('\n');
  return `${lines.map(harmless).join('\n  ')}\n`;
}

function asJson({ message, code, nextStep, details }: CliError): string {
  const body = { error: message, error_code: code, next_step: nextStep, details };
  return `${harmless(JSON.stringify(body))}\n`;
}
