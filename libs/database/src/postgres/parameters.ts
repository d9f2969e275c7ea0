import { z } from 'zod';
import { parametersOf, refuseUrl } from './url';

const text = z.string().optional();
const count = z
  .string()
  .regex(/^\d{1,6}$/, 'must be a whole number below a million')
  .transform(Number)
  .optional();

function oneOf<const Values extends readonly [string, ...string[]]>(
  ...values: Values
): z.ZodOptional<z.ZodEnum<{ [Value in Values[number]]: Value }>> {
  return z.enum(values, `must be ${values.join(' or ')}`).optional();
}

const tlsVersion = oneOf('TLSv1.2', 'TLSv1.3');

/** The parameters that we honour. One with a single value asks for what happens anyway. */
const supported = z.strictObject({
  host: text,
  hostaddr: text,
  port: z
    .string()
    .refine((list) => list.split(',').every(isPort), 'must be from 1 to 65535')
    .optional(),
  dbname: text,
  user: text,
  password: text,
  options: text,
  application_name: text,
  fallback_application_name: text,
  client_encoding: z
    .string()
    .regex(/^(utf-?8|unicode|auto)$/i, 'must be UTF8')
    .optional(),
  connect_timeout: count,
  tcp_user_timeout: count,
  keepalives: oneOf('0', '1'),
  keepalives_idle: count,
  target_session_attrs: oneOf('any', 'read-write', 'primary'),
  load_balance_hosts: oneOf('disable'),
  gssencmode: oneOf('disable', 'prefer'),
  channel_binding: oneOf('disable', 'prefer', 'require'),
  sslmode: oneOf('disable', 'allow', 'prefer', 'require', 'verify-ca', 'verify-full'),
  sslnegotiation: oneOf('postgres', 'direct'),
  sslrootcert: text,
  sslcrl: text,
  sslcert: text,
  sslkey: text,
  sslpassword: text,
  sslcertmode: oneOf('disable', 'allow'),
  sslsni: oneOf('1'),
  sslcompression: oneOf('0'),
  ssl_min_protocol_version: tlsVersion,
  ssl_max_protocol_version: tlsVersion,
  // Hosting providers add these for JDBC, node-postgres and Prisma.
  ssl: oneOf('true', '1'),
  uselibpqcompat: oneOf('true'),
  pgbouncer: oneOf('true', 'false'),
  schema: z
    .string()
    .regex(/^[\w$-]{1,63}$/, 'must be up to 63 letters, digits, underscores and hyphens')
    .optional(),
});

export type Parameters = z.output<typeof supported>;

/** The variables from which libpq takes what the URL leaves out. */
const VARIABLES = {
  host: 'PGHOST',
  hostaddr: 'PGHOSTADDR',
  port: 'PGPORT',
  dbname: 'PGDATABASE',
  user: 'PGUSER',
  password: 'PGPASSWORD',
  options: 'PGOPTIONS',
  application_name: 'PGAPPNAME',
  connect_timeout: 'PGCONNECT_TIMEOUT',
  target_session_attrs: 'PGTARGETSESSIONATTRS',
  channel_binding: 'PGCHANNELBINDING',
  sslmode: 'PGSSLMODE',
  sslnegotiation: 'PGSSLNEGOTIATION',
  sslrootcert: 'PGSSLROOTCERT',
  sslcrl: 'PGSSLCRL',
  sslcert: 'PGSSLCERT',
  sslkey: 'PGSSLKEY',
};

/** Refuses by name whatever it would otherwise have to ignore. */
export function readParameters(url: string, env = process.env): Parameters {
  const inherited = Object.entries(VARIABLES).flatMap(([name, variable]) =>
    env[variable] ? [[name, env[variable]]] : [],
  );
  const given = parametersOf(url);
  // `ssl` is the URL's own word on TLS, which no variable may weaken.
  const mode = 'ssl' in given && { sslmode: undefined };
  const result = supported.safeParse({ ...Object.fromEntries(inherited), ...mode, ...given });
  if (result.success) return result.data;
  const reasons = result.error.issues.map((issue) =>
    issue.code === 'unrecognized_keys'
      ? `remove ${issue.keys.join(' and ')}, which Hubu does not support`
      : `${String(issue.path[0])} ${issue.message}`,
  );
  return refuseUrl(reasons.join('; '));
}

function isPort(port: string): boolean {
  return port === '' || (/^\d+$/.test(port) && Number(port) >= 1 && Number(port) <= 65_535);
}
