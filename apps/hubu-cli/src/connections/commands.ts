import type { Command } from 'commander';
import { lazy } from '../frame/lazy';
import { agentOption } from '../frame/options';

const run = lazy(() => import('./actions'));

const YES = ['-y, --yes', 'do not ask before deleting credentials'] as const;

export function declareConnection(program: Command): void {
  const connection = program
    .command('connection')
    .description('mount MCP servers and APIs, and keep your credentials for them');
  const forOne = (name: string, description: string): Command =>
    connection
      .command(name)
      .description(description)
      .argument('<namespace>', 'the prefix of its tools');

  connection
    .command('list')
    .description('list connections, each with whether you can use it now')
    .action(run('listConnections'));
  connection
    .command('catalogue')
    .description('also list what can be mounted by its namespace alone')
    .action(run('listCatalogue'));
  withSettings(forOne('add', 'mount a URL, a command after "--", or a catalogue entry')).action(
    run('addConnection'),
  );
  withSettings(
    forOne('edit', 'change the settings given; a new address deletes all credentials').option(
      ...YES,
    ),
  ).action(run('editConnection'));
  forOne('import', 'mount an HTTP API from its OpenAPI document')
    .argument('<document>', 'JSON or YAML: a file, a URL, or - for standard input')
    .option('--auth <type>', 'none, token or oauth; required for a first import')
    .option('--base-url <url>', "where calls go (default: the document's first server)")
    .option('--token-header <name>', "the header for a token (default: the document's scheme)")
    .option('--no-token-header', "go back to the document's scheme")
    .option('--name <name>', "the name to show (default: the document's title)")
    .option('--compact', 'list three tools in place of all (default: above 100 tools)')
    .option('--no-compact', 'list every tool')
    .option('--replace', 'update an earlier import; what you do not give stays')
    .option(...YES)
    .action(lazy(() => import('./import-api'))('importApi'));
  forOne('enable', 'switch it on for the whole hub').action(run('enableConnection'));
  forOne('disable', 'switch it off, and keep its credentials').action(run('disableConnection'));
  forOne('remove', "unmount it, and delete every member's credential for it")
    .option(...YES)
    .action(run('removeConnection'));
  forOne('tools', 'list its tools').action(run('listTools'));
  forOne('verify', 'try your credential now; fails unless it is ready').action(
    run('verifyConnection'),
  );

  forOne('save-token', 'save your token for it, read from standard input or a hidden prompt')
    .addOption(agentOption('save it for this agent'))
    .action(run('saveToken'));
  forOne('login', 'print the link at which to sign in to it with OAuth')
    .addOption(agentOption('sign in for this agent'))
    .action(run('logIn'));
  forOne('limit', 'let an agent call only these of its tools')
    .argument('<tool...>', 'from "hubu connection tools"')
    .addOption(agentOption('the agent').makeOptionMandatory())
    .action(run('limitAgent'));
  forOne('logout', 'delete your credential for it')
    .addOption(agentOption("delete this agent's credential and limit"))
    .action(run('logOut'));
}

function withSettings(command: Command): Command {
  return command
    .argument('[target...]', 'an http or https URL, or "--" and a command with its arguments')
    .option('--auth <type>', 'none, token or oauth')
    .option('--name <name>', 'the name to show')
    .option('--compact', 'list three tools (search, describe, call) in place of all')
    .option('--no-compact', 'list every tool')
    .optionsGroup('For a URL:')
    .option('--transport <kind>', 'http or sse (default: sse if the URL ends in /sse)')
    .option('--token-header <name>', 'the header for a token (default: Authorization: Bearer)')
    .option('--client-id <id>', 'of your OAuth app; its secret is read like a token')
    .option('--no-client-secret', 'the OAuth app has no secret')
    .optionsGroup("For a command, which needs the hub's operator token:")
    .option('--token-env <name>', "the variable for each member's token")
    .option(
      '--env <name[=value]>',
      'a variable to set, or to copy from here; repeatable',
      (entry, earlier: string[] = []) => [...earlier, entry],
    )
    .option('--cwd <folder>', 'where it runs (default: here)');
}
