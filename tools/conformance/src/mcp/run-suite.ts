import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { rmSync } from 'node:fs';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { MCP_PATH } from '@hubu/contracts/hub';
import { mountCommand, SCRATCH_VARIABLE, scratchFolder, startStack } from '@hubu/testing';
import { startShim } from './shim';

const NAMESPACE = 'fixture';

/** Fetched on demand: as a dependency, the Node that the suite needs would hide the project's own. */
const PACKAGES = ['node@22', '@modelcontextprotocol/conformance@0.2.0-alpha.12'];

/** Runs the official MCP conformance suite against the hub, with an agent's token. */
async function runSuite(scratch: string, extraArgs: string[]): Promise<number> {
  const stack = await startStack();
  try {
    const fixture = [require.resolve('tsx/cli'), join(__dirname, 'fixture-upstream.ts')];
    await mountCommand(stack, NAMESPACE, [process.execPath, ...fixture]);
    const { mcp_url, mcp_token } = await stack.addAgent('conformance');
    const shim = await startShim(mcp_url, mcp_token, NAMESPACE);
    const url = `http://127.0.0.1:${(shim.address() as AddressInfo).port}${MCP_PATH}`;

    const args = [
      ...['--yes', ...PACKAGES.map((name) => `--package=${name}`), '--'],
      ...['conformance', 'server', '--url', url, '--requirements', '2025-11-25'],
      ...['--expected-failures', join(__dirname, 'expected-failures.yaml'), ...extraArgs],
    ];
    const [code] = await once(spawn('npx', args, { cwd: scratch, stdio: 'inherit' }), 'exit');
    shim.close().closeAllConnections();
    return code ?? 1;
  } finally {
    await stack.stop();
  }
}

const scratch = (process.env[SCRATCH_VARIABLE] = scratchFolder());
void runSuite(scratch, process.argv.slice(2))
  .then((code) => (process.exitCode = code))
  .finally(() => rmSync(scratch, { recursive: true, force: true }));
