import { homedir } from 'node:os';
import { join } from 'node:path';
import type { Cli } from '../frame/cli';
import { claudeCode } from './clients/claude-code';
import type { Client, Place, Scope } from './clients/client';
import { codex } from './clients/codex';
import { cursor } from './clients/cursor';
import { geminiCli } from './clients/gemini-cli';
import type { ClientName } from './clients/names';
import { opencode } from './clients/opencode';
import { vscode } from './clients/vscode';
import type { ConfigEdit } from './config-edit';
import { connectionFiles, type ConnectionFiles } from './connection';

const clients: Record<ClientName, Client> = {
  'claude-code': claudeCode,
  codex,
  cursor,
  'gemini-cli': geminiCli,
  opencode,
  vscode,
};

/** One client's config, in one project or for the whole user. */
export interface Target {
  client: Client;
  place: Place;
  configFile: string;
  files: ConnectionFiles;
  /** The entry that has the client start the bridge. */
  serverEdit(mcpUrl: string): ConfigEdit;
}

export function targetOf(cli: Cli, name: ClientName, chosenScope?: Scope): Target {
  const client = clients[name];
  const scope = chosenScope ?? client.defaultScope;
  const place = {
    scope,
    folder: scope === 'project' ? process.cwd() : homedir(),
    hubuHome: cli.home,
  };
  const configFile = client.configFile(place);
  // opencode's config may gain or lose its "c" while it is connected.
  const files = connectionFiles(cli.home, name, configFile.replace(/\.jsonc$/, '.json'));
  return {
    client,
    place,
    configFile,
    files,
    // Paths are absolute, since an editor started from the desktop lacks the shell's PATH.
    serverEdit: (mcpUrl) =>
      client.server(configFile, {
        command: process.execPath,
        args: [join(__dirname, 'bridge.js')],
        env: { HUBU_MCP_URL: mcpUrl, HUBU_MCP_TOKEN_FILE: files.token },
      }),
  };
}

/** Whether a server entry is one that `hubu connect` wrote, perhaps from another home. */
export function isBridgeEntry(entry: unknown): boolean {
  const { env, environment } = (entry ?? {}) as Record<string, Record<string, unknown> | undefined>;
  const tokenFile = (env ?? environment)?.['HUBU_MCP_TOKEN_FILE'];
  return typeof tokenFile === 'string' && /connections.[\w-]+\.token$/.test(tokenFile);
}
