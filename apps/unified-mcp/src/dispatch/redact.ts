export const MARK = '[redacted]';

/** A shorter secret is one that an operator chose, and may well be an ordinary word. */
export const MIN_SECRET_LENGTH = 16;

const PRIVATE_FIELD = 'operation_key';
const PRIVATE_TEXT = /hubu:operation:v1:[^\s"\\]*|(?:syn|hubu_signin|hubu_link)_[\w-]{43}/g;

/** Keeps operation keys and credentials out of one caller's results. */
export class Redactor {
  private readonly secrets: string[];

  constructor(secrets: readonly (string | undefined)[]) {
    this.secrets = secrets.filter(
      (secret): secret is string => (secret?.length ?? 0) >= MIN_SECRET_LENGTH,
    );
  }

  /** Searching the printed JSON is much quicker than walking the value, and most are clean. */
  isClean(json: string): boolean {
    return (
      !json.includes(`"${PRIVATE_FIELD}":`) &&
      json.search(PRIVATE_TEXT) < 0 &&
      !this.secrets.some((secret) => json.includes(JSON.stringify(secret).slice(1, -1)))
    );
  }

  redact(value: unknown): unknown {
    if (typeof value === 'string') return this.redactText(value);
    if (Array.isArray(value)) return value.map((item) => this.redact(item));
    if (!isPlainObject(value)) return value;
    const copy: Record<string, unknown> = {};
    for (const [key, item] of Object.entries(value)) {
      if (key !== PRIVATE_FIELD) copy[this.redactText(key)] = this.redact(item);
    }
    return copy;
  }

  private redactText(text: string): string {
    if (text.length < MIN_SECRET_LENGTH) return text;
    return this.secrets
      .reduce((rest, secret) => rest.replaceAll(secret, MARK), text)
      .replace(PRIVATE_TEXT, MARK);
  }
}

/** Dates and exact numbers print themselves. */
export function isPlainObject(value: unknown): value is Record<string, unknown> {
  return (
    typeof value === 'object' &&
    value !== null &&
    !('toJSON' in value && typeof value.toJSON === 'function')
  );
}
