import { unescape } from 'node:querystring';
import ipaddr from 'ipaddr.js';
import { bareHost, isInRange, rangeOf } from './address-guard';
import { ProxyError } from './failures';

export interface Proxy {
  /** The variable that named it, which errors give in place of its value. */
  variable: string;
  origin: string;
  authorization: string | undefined;
}

export interface Target {
  protocol: string;
  host: string;
  port: number;
}

/** The proxy that the variables name for a target, read as curl reads them. */
export function proxyFor(target: Target, env: NodeJS.ProcessEnv): Proxy | undefined {
  const [variable, value] = read(env, target.protocol === 'https:' ? 'HTTPS_PROXY' : 'HTTP_PROXY');
  if (!value || isThisMachine(target.host)) return undefined;
  const exceptions = read(env, 'NO_PROXY')[1].split(/[\s,]+/);
  return exceptions.some((entry) => covers(entry, target)) ? undefined : parse(variable, value);
}

/** A proxy would take these to mean itself. */
export function isThisMachine(host: string): boolean {
  const bare = bareHost(host);
  if (!ipaddr.isValid(bare)) return /(^|\.)localhost$/.test(bare);
  return ['loopback', 'unspecified'].includes(ipaddr.process(bare).range());
}

/** Lower case wins. An empty variable is not set, which is how Compose passes on a missing one. */
function read(env: NodeJS.ProcessEnv, name: string): [variable: string, value: string] {
  const variable = env[name.toLowerCase()]?.trim() ? name.toLowerCase() : name;
  return [variable, env[variable]?.trim() ?? ''];
}

function covers(entry: string, target: Target): boolean {
  if (entry === '*') return true;
  const [, pattern = entry, port] = /^(\[.*\]|[^:]*):(\d+)$/.exec(entry) ?? [];
  if (port && Number(port) !== target.port) return false;
  const host = bareHost(target.host);
  const name = bareHost(pattern).replace(/^\*?\./, '');
  if (!ipaddr.isValid(host)) return host === name || host.endsWith(`.${name}`);
  const range = rangeOf(name);
  return range !== undefined && isInRange(host, range);
}

function parse(variable: string, value: string): Proxy {
  const url = URL.parse(value.includes('://') ? value : `http://${value}`);
  // A bare / ? or # in a password ends the host early, which would make the user its name.
  if (!url || !/^https?:$/.test(url.protocol) || /@/.test(url.pathname + url.search + url.hash)) {
    throw new ProxyError(
      `${variable} must be like http://host:port or https://user:password@host:port, with any / ? or # in the password percent-encoded`,
    );
  }
  const credentials = Buffer.from(unescape(`${url.username}:${url.password}`)).toString('base64');
  const authorization = url.username || url.password ? `Basic ${credentials}` : undefined;
  return { variable, origin: url.origin, authorization };
}
