import { basename, dirname, join } from 'node:path';
import type { ConfigEdit } from '../config-edit';
import { denyRules, jsonServerUnder, type Client, type Place } from './client';

const IGNORE_SETTINGS = '# Holds a Hubu key.\n/settings.local.json\n';

export const claudeCode: Client = {
  title: 'Claude Code',
  defaultScope: 'project',
  configFile: ({ scope, folder }) =>
    scope === 'project'
      ? join(folder, '.mcp.json')
      : join(process.env['CLAUDE_CONFIG_DIR'] || folder, '.claude.json'),
  server: jsonServerUnder('mcpServers'),
  guards(place) {
    const home = absolutePattern(place.hubuHome);
    const homeName = basename(place.hubuHome) === '.hubu' ? '/.hubu' : place.hubuHome;
    return denyRules(settingsFile(place), [
      `Read(${home}/**)`,
      `Edit(${home}/**)`,
      'Bash(hubu:*)',
      'Bash(npx hubu:*)',
      'Bash(*/hubu confirm*)',
      'Bash(*hubu-cli/main.js*)',
      `Bash(*${homeName}*)`,
      'Bash(*$HUBU_HOME*)',
    ]);
  },
  protection:
    'Deny rules keep it out of HUBU_HOME and from running hubu (confirm, token, budget and the rest).',
  models: {
    provider: 'anthropic',
    subscription: 'Claude',
    edits(place, { baseUrl, key }) {
      const file = settingsFile(place);
      // Behind a gateway it would otherwise send every tool's schema with every call.
      const env = {
        ANTHROPIC_AUTH_TOKEN: key,
        ANTHROPIC_BASE_URL: baseUrl,
        ENABLE_TOOL_SEARCH: 'true',
      };
      const edits = Object.entries(env).map(([name, value]): ConfigEdit => ({
        format: 'json',
        file,
        path: ['env', name],
        value,
      }));
      if (place.scope === 'user') return edits;
      const ignore = join(dirname(file), '.gitignore');
      return [...edits, { format: 'text', file: ignore, value: IGNORE_SETTINGS }];
    },
  },
};

function settingsFile({ scope, folder }: Place): string {
  if (scope === 'project') return join(folder, '.claude', 'settings.local.json');
  return join(process.env['CLAUDE_CONFIG_DIR'] || join(folder, '.claude'), 'settings.json');
}

/** Its rules are gitignore patterns, in which `//` is the root and `C:\` is `/c/`. */
function absolutePattern(path: string): string {
  const posix = path.replace(
    /^([a-z]):(\\.*)$/i,
    (_, drive: string, rest: string) => `/${drive.toLowerCase()}${rest.replaceAll('\\', '/')}`,
  );
  return `/${posix.replace(/[[\]*?]/g, '\\$&')}`;
}
