import { execFile } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';

const VERSION = '24.0.0';
const MEMBER = 'package/generated/api.github.com.json';

const run = promisify(execFile);

/**
 * The path of GitHub's OpenAPI document, which is fetched on first use. `@octokit/openapi` is no
 * dependency, since its other documents would add 400 MB to every install.
 */
export async function gitHubDocument(): Promise<string> {
  const folder = join(tmpdir(), 'hubu-test-github');
  const document = join(folder, `${VERSION}.json`);
  if (existsSync(document)) return document;

  mkdirSync(folder, { recursive: true });
  const cwd = mkdtempSync(join(folder, 'fetching-'));
  try {
    await run('npm', ['pack', '--silent', `@octokit/openapi@${VERSION}`], { cwd });
    await run('tar', ['-xzf', `octokit-openapi-${VERSION}.tgz`, MEMBER], { cwd });
    renameSync(join(cwd, MEMBER), document);
  } finally {
    rmSync(cwd, { recursive: true });
  }
  return document;
}
