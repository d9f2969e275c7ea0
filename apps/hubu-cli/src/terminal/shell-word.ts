/** Quoted, if a POSIX shell would read it as anything but itself. */
export function shellWord(value: string): string {
  return /^[\w.:/-]+$/.test(value) ? value : `'${value.replaceAll("'", `'\\''`)}'`;
}
