import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { EXECUTOR_CONTRACT } from '@hubu/contracts/hubu';

export interface StatusStandIn {
  url: string;
  /** What `/version` answers. Text is sent as it is. */
  version: object | string;
  /** The requests that were no probe. */
  otherRequests: string[];
  close(): Promise<unknown>;
}

export const COMPATIBLE = {
  product_version: '99.0.0',
  executor_contract: EXECUTOR_CONTRACT,
  api_schema_version: 2,
  mcp_schema_version: 2,
};

const STATUSES: Record<string, string> = { '/health': 'ok', '/livez': 'live', '/readyz': 'ready' };

/** Answers the probes of both backends, as another release of either would. */
export async function startStatusStandIn(): Promise<StatusStandIn> {
  const server = createServer(({ url = '' }, response) => {
    const status = STATUSES[url];
    if (!status && url !== '/version') {
      standIn.otherRequests.push(url);
      return void response.writeHead(502).end();
    }
    const body = status ? { status } : standIn.version;
    response.end(typeof body === 'string' ? body : JSON.stringify(body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const standIn: StatusStandIn = {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    version: COMPATIBLE,
    otherRequests: [],
    close() {
      server.close().closeAllConnections();
      return once(server, 'close');
    },
  };
  return standIn;
}
