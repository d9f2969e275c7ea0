/** A service's time, in UTC to the second. `--json` keeps the exact one. */
export function time(text: string | null): string | null {
  return text && new Date(text).toISOString().replace(/\.\d+Z$/, 'Z');
}
