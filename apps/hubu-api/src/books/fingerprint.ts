import { hash } from 'node:crypto';
import { canonicalJson } from '@hubu/json';

/** The same for equal JSON values, whatever their key order, and simple for a client to recompute. */
export function fingerprint(value: unknown): string {
  return `sha256:${hash('sha256', canonicalJson(value))}`;
}
