import { join } from 'node:path';
import type { ConfigEdit } from '../config-edit';
import { denyRules, jsonServerUnder, type Client } from './client';

export const cursor: Client = {
  title: 'Cursor',
  defaultScope: 'project',
  configFile: ({ folder }) => join(folder, '.cursor', 'mcp.json'),
  server: jsonServerUnder('mcpServers'),
  guards({ scope, folder, hubuHome }) {
    const file = join(folder, '.cursor', scope === 'project' ? 'cli.json' : 'cli-config.json');
    // Cursor's schema requires both lists, and two more keys in a user's own file.
    const required: [string[], unknown][] = [[['permissions', 'allow'], []]];
    if (scope === 'user') required.push([['version'], 1], [['editor', 'vimMode'], false]);
    return [
      ...required.map(([path, value]): ConfigEdit => ({ format: 'json', file, path, value })),
      ...denyRules(file, ['Shell(hubu)', `Read(${hubuHome}/**)`, `Write(${hubuHome}/**)`]),
    ];
  },
  protection:
    "Deny rules keep Cursor's command-line agent out of HUBU_HOME and from running hubu. " +
    "The editor's agent does not read them: leave hubu off its allowlist.",
};
