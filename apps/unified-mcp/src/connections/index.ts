import type { MountedTools } from '../dispatch/catalog';
import type { Transport } from '../generated';
import type { Parts } from '../parts';
import { Network } from '../upstreams/network';
import type { OpenUpstream } from '../upstreams/upstream';
import { BuiltIns } from './built-in';
import { Credentials } from './credentials';
import { Mounts } from './mounts';

export interface Connections {
  mountedTools: MountedTools;
  mounts: Mounts;
  builtIns: BuiltIns;
  network: Network;
  stop(): Promise<void>;
}

export function createConnections(
  parts: Parts,
  _adapters: Partial<Record<Transport, OpenUpstream>>,
): Connections {
  const network = new Network(parts.config.UNIFIED_MCP_ALLOW_HOSTS);
  return {
    mountedTools: { find: async () => undefined, list: async () => [] },
    mounts: new Mounts(parts.database, parts.hubChanges),
    builtIns: new BuiltIns(parts.hubChanges, new Credentials(parts.vault)),
    network,
    stop: () => network.close(),
  };
}
