import { join } from 'node:path';
import { denyRules, jsonServerUnder, type Client } from './client';

export const cursor: Client = {
  title: 'Cursor',
  defaultScope: 'project',
  configFile: ({ folder }) => join(folder, '.cursor', 'mcp.json'),
  server: jsonServerUnder('mcpServers'),
  guards({ scope, folder, hubuHome }) {
    const file = join(folder, '.cursor', scope === 'project' ? 'cli.json' : 'cli-config.json');
    return [
      // Cursor requires both lists.
      { format: 'json', file, path: ['permissions', 'allow'], value: [] },
      ...denyRules(file, ['Shell(hubu)', `Read(${hubuHome}/**)`, `Write(${hubuHome}/**)`]),
    ];
  },
  protection:
    "Deny rules keep Cursor's command-line agent out of HUBU_HOME and from running hubu. " +
    "The editor's agent does not read them: leave hubu off its allowlist.",
};
