import type { Cli } from '../frame/cli';
import { hubOf } from '../services/clients';
import { administer } from '../services/hub-tools';
import { toned } from '../terminal/cell';

export async function listTools(cli: Cli, { disabled }: { disabled?: boolean }): Promise<void> {
  const all = await hubOf(cli).listTools({});
  const tools = all.tools.filter(({ enabled }) => !disabled || !enabled);
  cli.out.result({ tools }, () =>
    cli.out.table(
      tools,
      {
        TOOL: ({ name }) => name,
        STATE: ({ enabled, toggleable }) =>
          enabled ? (toggleable ? 'on' : toned('dim', 'always on')) : toned('warn', 'off'),
        ROLE: ({ role }) => role,
      },
      'No tool is switched off.',
    ),
  );
  if (all.waiting_count > 0)
    cli.out.note(`${all.waiting_count} more wait for an admin: hubu tool review`);
}

export function enableTool(cli: Cli, _: object, tool: string): Promise<void> {
  return toggle(cli, tool, true);
}

export function disableTool(cli: Cli, _: object, tool: string): Promise<void> {
  return toggle(cli, tool, false);
}

async function toggle(cli: Cli, tool: string, enabled: boolean): Promise<void> {
  const done = await administer(cli, 'synapse_toggle_tool', { tool, enabled });
  cli.out.result(done, () => {
    cli.out.line(`${done.tool} is ${enabled ? 'on' : 'off'}.`);
    if (done.waiting) cli.out.warn('It cannot be called until you decide on it: hubu tool review');
  });
}
