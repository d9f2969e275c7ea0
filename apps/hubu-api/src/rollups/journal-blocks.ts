import type { Reader } from '@hubu/database';
import { MAX_UNITS } from '@hubu/money';
import { tables, type JournalBlock } from '../generated';
import { addGroups, readGroups, readNextSpan, type JournalTally } from './journal-spans';
import type { Stream } from './stream';
import { Tally } from './tally';

export async function readLastBlock(
  reader: Reader,
  stream: Stream,
  watermark = MAX_UNITS,
): Promise<JournalBlock | undefined> {
  const [block] = await reader.select(
    tables.journalBlock,
    'WHERE "streamId" = ? AND "throughSequence" <= ? ORDER BY "throughSequence" DESC LIMIT 1',
    [stream.id, watermark],
  );
  return block;
}

/** The last block whose tally holds nothing that occurred at `time` or later. */
export async function readBlockBefore(
  reader: Reader,
  stream: Stream,
  watermark: bigint,
  time: Date,
): Promise<JournalBlock | undefined> {
  const [block] = await reader.select(
    tables.journalBlock,
    `WHERE "streamId" = ? AND "latestAt" < ? AND "throughSequence" <= ?
     ORDER BY "latestAt" DESC, "throughSequence" DESC LIMIT 1`,
    [stream.id, time, watermark],
  );
  return block;
}

/** The blocks that the stream has filled since its last stored one. Any replica makes the same. */
export async function* newBlocks(
  reader: Reader,
  stream: Stream,
  blockRows: number,
): AsyncGenerator<JournalBlock> {
  let last = await readLastBlock(reader, stream);
  const tally: JournalTally = new Tally(last?.tally);
  for (;;) {
    const span = await readNextSpan(reader, stream, last?.throughSequence ?? 0n, blockRows);
    if (!span) return;
    const groups = await readGroups(reader, stream, span);
    const times = (column: 'oldestStartAt' | 'earliestAt' | 'latestAt'): number[] =>
      groups.map((group) => Number(group[column]));
    addGroups(tally, groups);
    last = {
      streamId: stream.id,
      ...span,
      outcomes: groups.reduce((bits, group) => bits | Number(group.outcomes), 0),
      oldestStartAt: new Date(Math.min(...times('oldestStartAt'))),
      earliestAt: new Date(Math.min(...times('earliestAt'))),
      latestAt: new Date(Math.max(last?.latestAt.getTime() ?? 0, ...times('latestAt'))),
      tally: tally.toStored(),
    };
    yield last;
  }
}
