import ipaddr from 'ipaddr.js';
import { z } from 'zod';

type Range = [ipaddr.IPv4 | ipaddr.IPv6, number];

export interface AllowedHosts {
  names: ReadonlySet<string>;
  ranges: readonly Range[];
}

const HOST_NAME = /^(?=.*[a-z])[a-z\d_]([a-z\d_.-]*[a-z\d_])?$/;
const GLOBAL_IPV6 = ipaddr.parseCIDR('2000::/3');

export const allowedHostsSetting = z
  .string()
  .default('')
  .transform((text, context): AllowedHosts => {
    const names = new Set<string>();
    const ranges: Range[] = [];
    for (const entry of text
      .split(/[\s,]+/)
      .filter(Boolean)
      .map(bareHost)) {
      const range = rangeOf(entry);
      if (range) ranges.push(range);
      else if (HOST_NAME.test(entry)) names.add(entry);
      else {
        context.addIssue(
          `"${entry}" is no host name, address or range such as 10.0.0.0/8; leave out any scheme, port or wildcard`,
        );
      }
    }
    return { names, ranges };
  });

/** Whether a service may connect to `address`, which is what `host` resolved to. */
export function mayConnect(host: string, address: string, allowed: AllowedHosts): boolean {
  if (allowed.names.has(bareHost(host))) return true;
  const parsed = ipaddr.process(address);
  const isIn = (range: Range): boolean => isInRange(address, range);
  const isPublic = parsed.range() === 'unicast' && (parsed.kind() === 'ipv4' || isIn(GLOBAL_IPV6));
  return isPublic || allowed.ranges.some(isIn);
}

/** An IPv4 address written as IPv6 is judged as the former. */
export function isInRange(address: string, range: Range): boolean {
  const parsed = ipaddr.process(address);
  return range[0].kind() === parsed.kind() && parsed.match(range);
}

export function bareHost(host: string): string {
  return host.toLowerCase().replace(/[[\]]|\.$/g, '');
}

export function rangeOf(entry: string): Range | undefined {
  const [address = '', bits] = entry.split('/');
  if (!ipaddr.IPv4.isValidFourPartDecimal(address) && !ipaddr.IPv6.isValid(address))
    return undefined;
  const cidr = bits === undefined ? `${address}/${address.includes(':') ? 128 : 32}` : entry;
  return ipaddr.isValidCIDR(cidr) ? ipaddr.parseCIDR(cidr) : undefined;
}
