const ENCODING_BY_BOM: Record<string, string> = { '255,254': 'utf-16le', '254,255': 'utf-16be' };

/** A file's text: UTF-8, or UTF-16 if it is marked so. Gives `undefined` for any other bytes. */
export function decodeText(bytes: Uint8Array): string | undefined {
  try {
    const encoding = ENCODING_BY_BOM[bytes.subarray(0, 2).join()];
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    return undefined;
  }
}
