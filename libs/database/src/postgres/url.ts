import { resolve } from 'node:path';
import { unescape } from 'node:querystring';
import { DatabaseRefusedError } from '../faults';

/** libpq's grammar, which unlike a web URL's has lists of hosts, no fragment, and `+` as itself. */
const URL_PARTS =
  /^(postgres(?:ql)?:\/\/(?:([^/@]*(?:@[^/?@]*)*)@)?([^/?]*))(?:\/([^?]*))?(?:\?(.*))?$/is;
const HOST_AND_PORT = /^(?:\[([^\]]+)\]|([^:[\]]*))(?::(\d*))?$/;
const FILE_PARAMETERS = ['sslrootcert', 'sslcert', 'sslkey', 'sslcrl'];

/** All that a URL says, under libpq's names. What it leaves empty is left out. */
export function parametersOf(url: string): Record<string, string> {
  const { userInfo, hosts, path, query } = split(url);
  const [user, password] = splitOnce(userInfo, ':');
  const addresses = hosts.split(',').map((each) => HOST_AND_PORT.exec(each) ?? refuseMalformed());
  const entries = [
    ['user', user],
    ['password', password],
    ['host', addresses.map(([, ipv6, name]) => ipv6 ?? name).join()],
    ['port', addresses.map(([, , , port]) => port).join()],
    ['dbname', path],
    ...query,
  ].map(([name = '', value = '']) => [unescape(name), unescape(value)]);
  return Object.fromEntries(entries.filter(([, value]) => value !== ''));
}

/** The URL of another database on the same server, which means the same in any working folder. */
export function urlOfDatabase(serverUrl: string, name: string): string {
  const { server, query } = split(serverUrl);
  const kept = query
    .filter(([key]) => key !== 'dbname')
    .map(([key, value]) =>
      FILE_PARAMETERS.includes(key) && value !== '' && value !== 'system'
        ? `${key}=${resolve(unescape(value)).split('/').map(encodeURIComponent).join('/')}`
        : `${key}=${value}`,
    );
  return `${server}/${encodeURIComponent(name)}${kept.length > 0 ? '?' : ''}${kept.join('&')}`;
}

export function refuseUrl(reason: string): never {
  throw new DatabaseRefusedError(`The PostgreSQL URL cannot be used: ${reason}.`);
}

function split(url: string): Record<'server' | 'userInfo' | 'hosts' | 'path', string> & {
  query: [string, string][];
} {
  const [, server = '', userInfo = '', hosts = '', path = '', query = ''] =
    URL_PARTS.exec(url.trim()) ?? refuseMalformed();
  const pairs = query.split('&').filter((pair) => pair !== '');
  if (!pairs.every((pair) => /^[\w.-]+=/.test(pair))) refuseMalformed();
  return { server, userInfo, hosts, path, query: pairs.map((pair) => splitOnce(pair, '=')) };
}

function splitOnce(text: string, separator: string): [string, string] {
  const [first = '', ...rest] = text.split(separator);
  return [first, rest.join(separator)];
}

/** Quotes no part of it, since any part of a misread URL may be the password. */
function refuseMalformed(): never {
  return refuseUrl(
    'write it as postgresql://USER:PASSWORD@HOST:5432/DATABASE?NAME=VALUE, ' +
      'with any / in the password as %2F',
  );
}
