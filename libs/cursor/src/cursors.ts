import { createHmac, timingSafeEqual } from 'node:crypto';
import { Refusal } from '@hubu/contracts';
import { canonicalJson, parseJson, stringifyJson } from '@hubu/json';

/** What a cursor is good for. It is signed but not carried, so a cursor reveals none of it. */
export interface CursorBinding {
  owner: string;
  /** Names the list, and with it the type of the position. */
  kind: string;
  /** Key order and undefined values make no difference. Leave out `limit`, which may change. */
  filters?: Readonly<Record<string, unknown>>;
}

export interface Cursors {
  /** `position` is any small JSON value. It cannot be forged, but can be read: no secrets. */
  issue(binding: CursorBinding, position: unknown): string;
  /** The position that `issue` was given under the same binding. `field` names it in a refusal. */
  read<Position>(
    binding: CursorBinding,
    cursor: string,
    field?: string,
  ): Position | Refusal<'invalid_query'>;
}

/** Opaque, URL-safe page cursors and snapshot tokens. Replicas must share the secret. */
export function createCursors(secret: string | Uint8Array): Cursors {
  const seal = ({ owner, kind, filters = {} }: CursorBinding, payload: string): string => {
    const signature = createHmac('sha256', secret)
      .update(canonicalJson([owner, kind, filters, payload]))
      .digest('base64url');
    return `${payload}.${signature}`;
  };

  return {
    issue: (binding, position) =>
      seal(binding, Buffer.from(stringifyJson(position)).toString('base64url')),

    read<Position>(binding: CursorBinding, cursor: string, field = 'cursor') {
      const [payload = ''] = cursor.split('.', 1);
      const expected = Buffer.from(seal(binding, payload));
      const sent = Buffer.from(cursor);
      if (sent.length === expected.length && timingSafeEqual(sent, expected)) {
        return parseJson(Buffer.from(payload, 'base64url').toString()) as Position;
      }
      return new Refusal(
        'invalid_query',
        `${field}: was not issued for this query; send it unchanged with the same filters, ` +
          'or leave it out to start again',
        { fields: [field] },
      );
    },
  };
}
