import type { z } from 'zod';
import { Refusal } from './refusal';

const MAX_ISSUES_SHOWN = 5;
const MAX_FIELD_LENGTH = 100;

interface Problem {
  field: string;
  message: string;
}

/**
 * Parses `value`, or refuses with a message that names each bad field (also in `details.fields`).
 * A custom issue with `params: { code }` gives the refusal that code instead of `code`.
 */
export function validate<Schema extends z.ZodType, Code extends string>(
  schema: Schema,
  value: unknown,
  code: Code,
): z.output<Schema> | Refusal<Code> {
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;

  // Asking for the inputs slows every parse, so only a failed one is run again with them.
  const { issues } = schema.safeParse(value, { reportInput: true }).error ?? parsed.error;
  const coded = issues.find((issue) => ownCode(issue) !== undefined);
  const problems = (coded ? [coded] : issues).flatMap(describe).slice(0, MAX_ISSUES_SHOWN);
  return new Refusal(
    ((coded && ownCode(coded)) ?? code) as Code,
    problems.map(({ field, message }) => (field ? `${field}: ${message}` : message)).join('; '),
    { fields: problems.map(({ field }) => field).filter(Boolean) },
  );
}

/** Refuses one field for a reason that no schema can see, in the form that `validate` uses. */
export function invalidField(field: string, problem: string): Refusal<'invalid_request'> {
  return new Refusal('invalid_request', `${field}: ${problem}`, { fields: [field] });
}

function ownCode(issue: z.core.$ZodIssue): string | undefined {
  return issue.code === 'custom' ? issue.params?.['code'] : undefined;
}

function describe(issue: z.core.$ZodIssue): Problem[] {
  if (issue.code === 'unrecognized_keys') {
    return issue.keys.map((key) => ({
      field: fieldName([...issue.path, key]),
      message: 'unknown field; remove it or check its spelling',
    }));
  }
  const missing = issue.code !== 'custom' && issue.input === undefined;
  return [{ field: fieldName(issue.path), message: missing ? 'is required' : issue.message }];
}

function fieldName(path: readonly PropertyKey[]): string {
  return path.map(String).join('.').slice(0, MAX_FIELD_LENGTH);
}
