// A short list of ids is kept in one column, so that reading it costs no query.

export function splitIds(list: string | null): string[] {
  return list ? list.split(' ') : [];
}

export function joinIds(ids: readonly string[]): string | null {
  return ids.length > 0 ? ids.join(' ') : null;
}
