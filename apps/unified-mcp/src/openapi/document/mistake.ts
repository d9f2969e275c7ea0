import { validate, Refusal } from '@hubu/contracts';
import type { z } from 'zod';

/** Something in the document that rules out one operation, or the whole import. */
export class DocumentMistake extends Error {
  override readonly name = 'DocumentMistake';
}

export function shaped<Schema extends z.ZodType>(
  schema: Schema,
  value: unknown,
  what: string,
): z.output<Schema> {
  const checked = validate(schema, value, 'invalid_spec');
  if (checked instanceof Refusal) throw new DocumentMistake(`${what}: ${checked.message}`);
  return checked;
}
