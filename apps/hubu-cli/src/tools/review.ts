import type { WaitingTool } from '@hubu/contracts/hub';
import type { Cli } from '../frame/cli';
import { CliError } from '../frame/cli-error';
import { hubOf } from '../services/clients';
import { toned } from '../terminal/cell';
import { firstNames } from '../terminal/first-names';

const MAX_NAMES = 3;

const HOW_TO_DECIDE =
  'Decide each with "hubu tool price TOOL AMOUNT", "hubu tool disable TOOL" or "hubu tool allow TOOL". ' +
  '"hubu tool allow NAMESPACE" allows all that look like no other.';

export async function reviewTools(cli: Cli, _: object, namespace?: string): Promise<void> {
  const all = await hubOf(cli).listWaitingTools({});
  const tools = all.tools.filter((tool) => !namespace || isIn(namespace, tool));
  cli.out.result({ tools }, () => {
    printWaiting(cli, tools);
    if (tools.length > 0) cli.out.note(HOW_TO_DECIDE);
  });
}

export async function allowTools(cli: Cli, _: object, names: string[]): Promise<void> {
  const hub = hubOf(cli);
  const { tools: waiting } = await hub.listWaitingTools({});
  const chosen = new Set<WaitingTool>();
  for (const name of names) {
    const meant = waiting.filter(
      (each) => each.tool === name || (isIn(name, each) && each.resembles.length === 0),
    );
    if (meant.length === 0) throw noneToAllow(name, waiting);
    for (const tool of meant) chosen.add(tool);
  }
  const tools = [...chosen].map(({ tool, identity }) => ({ tool, identity }));
  cli.out.result(await hub.allowTools({ tools }), () => {
    for (const { tool, operation } of chosen) cli.out.line(`${tool} (${operation}) is allowed.`);
    const left = waiting.filter((each) => !chosen.has(each));
    if (left.length > 0) cli.out.note(`${left.length} more wait: hubu tool review`);
  });
}

function noneToAllow(name: string, waiting: WaitingTool[]): CliError {
  const message = waiting.some((each) => isIn(name, each))
    ? `Each waiting tool of ${name} looks like a priced or switched-off one, so name it in full.`
    : `Nothing named ${name} waits.`;
  return new CliError(message, 'See what waits with "hubu tool review".', {
    code: 'tool_not_found',
  });
}

function printWaiting({ out }: Cli, tools: WaitingTool[]): void {
  out.table(
    tools,
    {
      TOOL: ({ tool }) => tool,
      CALLS: ({ operation }) => operation,
      'LOOKS LIKE': ({ resembles }) =>
        resembles.length > 0 ? toned('warn', firstNames(resembles, MAX_NAMES)) : undefined,
    },
    'No tool waits.',
  );
}

function isIn(namespace: string, { tool }: WaitingTool): boolean {
  return tool.startsWith(`${namespace.toLowerCase()}__`);
}
