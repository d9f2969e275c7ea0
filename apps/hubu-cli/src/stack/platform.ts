import { CliError } from '../frame/cli-error';

/** A stack is stopped by signals, and keeps its secrets private by file modes. */
export function requirePosix(): void {
  const { platform } = process;
  if (platform === 'linux' || platform === 'darwin') return;
  throw new CliError(
    `A stack runs on Linux, macOS or WSL, and this is ${platform}.`,
    'On Windows, run "wsl --install", then install Node and Hubu inside WSL.',
    { code: 'unsupported_platform' },
  );
}
