import { resolve } from 'node:path';
import { secretsOf, SERVICES, type PlannedService } from '@hubu/stack';

/** What Node, TLS and proxies need. The rest of a shell's variables hold other programs' keys. */
const SYSTEM =
  /^(PATH|HOME|USER|TMPDIR|TZ|LANG|LC_\w+|NODE_\w+|UV_\w+|SSL_CERT_\w+|(HTTPS?|NO)_PROXY)$/i;

/** The variables of the command line and of MCP clients, which share Hubu's prefix. */
const CLIENT = /^HUBU_(HOME|URL|(MCP|HUB|TEST)_\w+|(?!METRICS_)\w*(TOKEN|KEY|CAPABILITY)(_FILE)?)$/;

/** Set by the stack alone, so that an address or a secret left in a shell changes nothing. */
function isManaged(service: PlannedService, name: string): boolean {
  const links = SERVICES.flatMap(({ prefix }) => [`${prefix}_ENDPOINT`, `${prefix}_BEARER_TOKEN`]);
  const setting = name.slice(service.prefix.length + 1).replace(/_FILE$/, '');
  return ['BIND_ADDR', ...secretsOf(service), ...links].includes(setting);
}

/** A service runs in its own folder, but a relative path was typed from the caller's. */
export function absolute(name: string, value: string): string {
  const isPath =
    /_(FILE|CONFIG|PATH|DIR|ROOT)$/.test(name) ||
    (name.endsWith('_DATABASE_URL') && !/^[a-z]+:/i.test(value.trim()));
  return isPath && value.trim() ? resolve(value.trim()) : value;
}

/** All that a service is given: the system's basics, its own settings, and the stack's for it. */
export function environmentFor(service: PlannedService, env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const isSetting = (name: string): boolean =>
    name.startsWith(`${service.prefix}_`) && !CLIENT.test(name) && !isManaged(service, name);
  const inherited = Object.entries(env).flatMap(([name, value = '']) => {
    if (isSetting(name)) return [[name, absolute(name, value)]];
    return SYSTEM.test(name) ? [[name, value]] : [];
  });
  return { ...Object.fromEntries(inherited), ...service.settings };
}
