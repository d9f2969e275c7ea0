import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';

/** How much of a message the server gets: nothing, all but its end, or all of it. */
export type Delivered = 'none' | 'part' | 'all';

export interface SilencingProxy {
  /** The given URL, with the proxy's address. */
  readonly url: string;
  /** How often, over all connections, an answer has followed a question. */
  readonly roundTrips: number;
  /** Silences every open connection for good, as a failover or a forgetful firewall does. */
  silence(): void;
  /** Silences new connections too, until `heal`. */
  partition(): void;
  /** Silences the next connection that sends matching text without TLS. Resolves when it has. */
  silenceAt(text: RegExp, delivered: Delivered): Promise<void>;
  /** Lets new connections through again. */
  heal(): void;
  close(): Promise<void>;
}

interface Link {
  sockets: Socket[];
  isSilent: boolean;
}

/** The Execute and Sync that end a statement with parameters. */
const ENDING_BYTES = 15;

/** A TCP proxy whose connections stay open at both ends while nothing passes, not even a close. */
export async function startSilencingProxy(targetUrl: string): Promise<SilencingProxy> {
  const target = new URL(targetUrl);
  const links = new Set<Link>();
  const traps = new Set<{ text: RegExp; delivered: Delivered; sprung(): void }>();
  let isPartitioned = false;
  let roundTrips = 0;

  function relay(client: Socket): void {
    const { hostname: host, port } = target;
    const server = connect({ host, port: Number(port || 5432), noDelay: true });
    const link = { sockets: [client, server], isSilent: isPartitioned };
    let isAsking = false;
    links.add(link);

    client.on('data', (bytes: Buffer) => {
      if (link.isSilent) return;
      isAsking = true;
      const trap = [...traps].find(({ text }) => text.test(bytes.toString()));
      if (!trap) return void server.write(bytes);
      const lengths = { none: 0, part: bytes.length - ENDING_BYTES, all: bytes.length };
      server.write(bytes.subarray(0, lengths[trap.delivered]));
      link.isSilent = true;
      traps.delete(trap);
      trap.sprung();
    });
    server.on('data', (bytes: Buffer) => {
      if (link.isSilent) return;
      if (isAsking) roundTrips++;
      isAsking = false;
      client.write(bytes);
    });
    const passOnEnd = (): void => {
      if (link.isSilent) return;
      for (const socket of link.sockets) socket.destroySoon();
      links.delete(link);
    };
    for (const socket of link.sockets) socket.on('end', passOnEnd).on('error', passOnEnd);
  }

  const silence = (): void => links.forEach((link) => (link.isSilent = true));
  const listener = createServer({ allowHalfOpen: true, noDelay: true }, relay);
  await once(listener.listen(0, '127.0.0.1'), 'listening');
  const host = `127.0.0.1:${(listener.address() as AddressInfo).port}`;

  return {
    url: Object.assign(new URL(targetUrl), { host }).href,
    get roundTrips() {
      return roundTrips;
    },
    silence,
    partition() {
      isPartitioned = true;
      silence();
    },
    silenceAt: (text, delivered) => new Promise((sprung) => traps.add({ text, delivered, sprung })),
    heal() {
      isPartitioned = false;
    },
    async close() {
      for (const { sockets } of links) for (const socket of sockets) socket.destroy();
      await once(listener.close(), 'close');
    },
  };
}
