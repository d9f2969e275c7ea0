import type { HubuOutput, HubuRequest } from '@hubu/contracts/hubu';
import type { HubuCalls } from './services';

export async function* exportParts(
  hubu: HubuCalls,
  query: HubuRequest<'exportLedger'>,
): AsyncGenerator<HubuOutput<'exportLedger'>> {
  let cursor: string | undefined;
  do {
    const part = await hubu.exportLedger({ ...query, cursor });
    yield part;
    cursor = part.next_cursor ?? undefined;
  } while (cursor);
}
