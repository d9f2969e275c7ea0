import type { ConfigEdit } from '../config-edit';

export const SERVER_NAME = 'hubu';

export type Scope = 'project' | 'user';

/** How a client starts the stdio bridge. */
interface BridgeLaunch {
  command: string;
  args: string[];
  env: Record<string, string>;
}

export interface Place {
  scope: Scope;
  /** The project's folder, or the user's home. */
  folder: string;
  hubuHome: string;
}

/** What one MCP client needs in its config files. */
export interface Client {
  title: string;
  defaultScope: Scope;
  configFile(place: Place): string;
  server(file: string, bridge: BridgeLaunch): ConfigEdit;
  /**
   * The `hubu` command acts with the person's own secrets, and takes options before a subcommand,
   * so rules shut out all of it: no granting command, present or future, can be missed.
   */
  guards(place: Place): ConfigEdit[];
  /** What those rules do and leave open, for the person. */
  protection: string;
  /** Absent for a client whose model calls cannot be sent elsewhere. */
  models?: ModelRouting;
}

interface ModelRouting {
  provider: 'anthropic' | 'openai';
  /** The plan that stops paying for the calls. */
  subscription: string;
  /** The first edit is the one that holds the key. */
  edits(place: Place, route: { baseUrl: string; key: string }): ConfigEdit[];
}

export function jsonServerUnder(key: string): Client['server'] {
  return (file, bridge) => ({
    format: 'json',
    file,
    path: [key, SERVER_NAME],
    value: { type: 'stdio', ...bridge },
  });
}

export function denyRules(file: string, rules: string[]): ConfigEdit[] {
  const path = ['permissions', 'deny'];
  return rules.map((value) => ({ format: 'json', file, path, value, isItem: true }));
}
