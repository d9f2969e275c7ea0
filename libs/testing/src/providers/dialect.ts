import type { IncomingHttpHeaders } from 'node:http';

/** How a stand-in treats one generation. With nothing set, it bills and answers at once. */
export interface Behaviour {
  /** Answers with this status, and bills nothing. */
  reject?: number;
  /** Bills, then keeps its answer back until this resolves. */
  stall?: () => Promise<unknown>;
  /** Bills, then answers with this status, cuts the connection, or sends what is not JSON. */
  fail?: number | 'reset' | 'cut' | 'rubbish';
  /** What it hands over as its output, in place of one small PNG. */
  images?: Buffer[];
  /** FLUX: the answer to each poll, counting from 0. A number is an HTTP status. */
  poll?: (count: number) => string | number;
  /** FLUX: what it charges, in place of its list price. */
  credits?: string;
  /** FLUX: where it says to poll, or to download from. */
  pollOrigin?: string;
  deliveryOrigin?: string;
}

/** A generation that the stand-in accepted. */
export interface Job extends Order {
  id: string;
  behaviour: Behaviour;
  images: Buffer[];
  polls: number;
}

interface Order {
  prompt: string;
  /** In millionths of a dollar. */
  units: bigint;
  /** For a provider that bills by the token. */
  usage?: object;
}

export interface Reply {
  status?: number;
  /** Bytes are sent as they are, and anything else as JSON. */
  body: object;
}

/** One provider's side of the wire. Its prices are its own, never read from Gongbu. */
export interface Dialect {
  /** What follows the origin in the base URL that the provider's SDK takes. */
  basePath: string;
  submitPath: string;
  requestIdHeader: string;
  keyIn(headers: IncomingHttpHeaders): unknown;
  /** Throws for a request that the provider would reject. */
  read(body: unknown): Order;
  answer(job: Job, origin: string): object;
  /** Serves the provider's other routes. */
  follow?(url: URL, job: Job, hasKey: boolean): Reply;
}

export function listed(price: bigint | undefined): bigint {
  if (price === undefined) throw new Error('no such model or size');
  return price;
}
