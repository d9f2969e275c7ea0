import type { ConnectionRow } from '@hubu/contracts/hub';
import { harmless } from '@hubu/json';
import type { ReactNode } from 'react';
import { callTool } from '../api/tools';
import { Aside } from '../display/aside';
import { sentence } from '../display/format';
import { Status } from '../display/values';
import { Toggle } from '../forms/toggle';

const STANDINGS: Record<ConnectionRow['auth_status'], [label: string, color: string]> = {
  ready: ['Ready', 'teal'],
  mount_disabled: ['Switched off', 'gray'],
  needs_credential: ['Needs a credential', 'orange'],
  not_configured: ['Needs an OAuth app', 'orange'],
  upstream_unreachable: ['Not answering', 'red'],
  unknown: ['Credential unreadable', 'red'],
};

export const SIGN_INS: Record<ConnectionRow['auth_type'], string> = {
  none: 'None',
  token: 'Token',
  oauth_discovery: 'OAuth',
};

export const TRANSPORTS: Record<ConnectionRow['transport'], string> = {
  streamable_http: 'Streamable HTTP',
  sse: 'SSE',
  stdio: 'Local command',
  openapi: 'Imported API',
};

export function Standing({ auth_status, problem }: ConnectionRow): ReactNode {
  const [label, color] = STANDINGS[auth_status];
  return (
    <div>
      <Status color={color}>{label}</Status>
      {problem && <Aside>{sentence(harmless(problem))}</Aside>}
    </div>
  );
}

export function ConnectionSwitch({ namespace, mount_enabled }: ConnectionRow): ReactNode {
  return (
    <Toggle
      name={namespace}
      isOn={mount_enabled}
      set={(enabled) => callTool('synapse__toggle_connection', { namespace, enabled })}
    />
  );
}
