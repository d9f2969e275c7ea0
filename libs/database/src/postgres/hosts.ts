import type { Parameters } from './parameters';
import { refuseUrl } from './url';

export interface Host {
  /** What its certificate must name. */
  name: string;
  /** A name, an IP address, or the folder of a Unix socket. */
  address: string;
  port: number;
}

const DEFAULT_PORT = 5432;
/** Builds of libpq differ in where they look for the server on this machine. */
const LOCAL_ADDRESSES = ['/var/run/postgresql', '/tmp', 'localhost'];

/** The hosts to try, in order. */
export function hostsOf({ host, hostaddr, port = '' }: Parameters): Host[] {
  const [names, addresses, ports] = [host?.split(','), hostaddr?.split(','), port.split(',')];
  const { length } = addresses ?? names ?? [''];
  if ((names && names.length !== length) || ![1, length].includes(ports.length)) {
    refuseUrl('host, hostaddr and port must list the same number of servers');
  }
  return Array.from({ length }).flatMap((_, index) => {
    const given = addresses?.[index] || names?.[index];
    return (given ? [given] : LOCAL_ADDRESSES).map((address) => ({
      name: names?.[index] || address,
      address,
      port: Number(ports[ports.length === 1 ? 0 : index] || DEFAULT_PORT),
    }));
  });
}
