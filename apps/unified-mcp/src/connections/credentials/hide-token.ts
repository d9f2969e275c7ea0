import { stringifyJson } from '@hubu/json';
import { isPlainObject, MARK, MIN_SECRET_LENGTH } from '../../dispatch/redact';

/** A credential can never be read back, not even from an upstream that repeats it. */
export function hideToken<Value>(value: Value, token: string | undefined): Value {
  // What follows a scheme, as in `Basic ...`, is the secret.
  const secret = token?.slice(token.lastIndexOf(' ') + 1) ?? '';
  if (secret.length < MIN_SECRET_LENGTH) return value;

  if (!stringifyJson(value).includes(JSON.stringify(secret).slice(1, -1))) return value;
  return hideIn(value, secret) as Value;
}

function hideIn(value: unknown, secret: string): unknown {
  if (typeof value === 'string') return value.replaceAll(secret, MARK);
  if (Array.isArray(value)) return value.map((item) => hideIn(item, secret));
  if (!isPlainObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [hideIn(key, secret), hideIn(item, secret)]),
  );
}
