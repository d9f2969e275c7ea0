import type { ConnectionRow } from '@hubu/contracts/hub';
import type { Cli } from '../frame/cli';
import { toned, type Cell } from '../terminal/cell';

export function statusCell({ mounted, ready, auth_status }: ConnectionRow): Cell {
  return mounted ? toned(ready ? 'good' : 'warn', auth_status) : toned('dim', 'not mounted');
}

export function printConnection({ out }: Cli, row: ConnectionRow): void {
  out.fields({
    Connection: `${row.namespace} (${row.display_name})`,
    Transport: row.transport,
    Authentication: row.auth_type,
    Status: statusCell(row),
    Tools:
      row.tool_count === undefined
        ? undefined
        : `${row.tool_count}${row.compact ? ', compact' : ''}`,
    Problem: row.problem,
    'Redirect URI': row.redirect_uri,
  });
  for (const { tool, reason } of row.skipped_tools ?? [])
    out.warn(`${tool} is left out: ${reason}`);
  if (row.waiting_count) {
    out.warn(
      `${row.waiting_count} of its tools cannot be told from priced or switched-off ones, and wait for an admin. ` +
        `See: hubu tool review ${row.namespace}`,
    );
  }
  const step = nextStep(row);
  if (step) out.note(step);
}

function nextStep({
  namespace,
  auth_status,
  auth_type,
  transport,
}: ConnectionRow): string | undefined {
  const connect = `hubu connection ${auth_type === 'token' ? 'save-token' : 'login'} ${namespace}`;
  const verify = `hubu connection verify ${namespace}`;
  const steps: Record<ConnectionRow['auth_status'], string | undefined> = {
    ready: undefined,
    mount_disabled: `Switch it on with: hubu connection enable ${namespace}`,
    needs_credential:
      auth_type === 'none'
        ? `It wants a credential. Run: hubu connection edit ${namespace} --auth token (or oauth)`
        : `Each member connects with: ${connect}`,
    not_configured: `Make an OAuth app there, then run: hubu connection edit ${namespace} --client-id ID`,
    upstream_unreachable: `${transport === 'stdio' ? "Its error output is in the hub's log. " : ''}Try again with: ${verify}`,
    unknown: `Connect again with: ${connect}`,
  };
  return steps[auth_status];
}
