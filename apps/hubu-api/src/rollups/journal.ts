import type { Reader } from '@hubu/database';
import { tables, type JournalBlock, type Transition } from '../generated';
import { readBlockBefore, readHorizon, readLastBlock } from './journal-blocks';
import {
  addGroups,
  END_OF_TIME,
  inSpan,
  readGroups,
  readNextSpan,
  spanParameters,
  type JournalTally,
  type Span,
} from './journal-spans';
import { letOthersRun, SLICE_ROWS, type Stream } from './stream';
import { Tally } from './tally';

/** Transitions that have any of the outcomes, from one time up to but not including another. */
export interface StepFilter {
  outcomes: number;
  from?: Date;
  before?: Date;
}

const BLOCKS_PER_SEARCH = 64;
const MATCHES = '("outcomes" & ?) <> 0 AND "occurredAt" >= ? AND "occurredAt" < ?';

function matchParameters({ outcomes, from, before }: StepFilter): [number, Date, Date] {
  return [outcomes, from ?? new Date(0), before ?? END_OF_TIME];
}

/**
 * A stream's transitions up to a watermark. It answers from the stored blocks where it can and
 * from the rows where it must, so how far the folding has come changes only its speed.
 */
export class Journal {
  private constructor(
    private readonly reader: Reader,
    private readonly stream: Stream,
    readonly watermark: bigint,
    /** When the transition at the watermark was recorded. */
    readonly recordedAt: Date | null,
    private readonly lastBlock: JournalBlock | undefined,
    /** What follows the last block. */
    private readonly tail: readonly Span[],
  ) {}

  static async open(reader: Reader, stream: Stream, throughSequence: bigint): Promise<Journal> {
    const [[last], lastBlock] = await Promise.all([
      reader.select(
        tables.transition,
        `WHERE "${stream.column}" = ? AND "sequence" <= ? ORDER BY "sequence" DESC LIMIT 1`,
        [stream.id, throughSequence],
      ),
      readLastBlock(reader, stream, throughSequence),
    ]);
    const watermark = last?.sequence ?? 0n;
    const tail: Span[] = [];
    let afterSequence = lastBlock?.throughSequence ?? 0n;
    while (afterSequence < watermark) {
      if (tail.length > 0) await letOthersRun();
      const end = (await readNextSpan(reader, stream, afterSequence, SLICE_ROWS))?.throughSequence;
      const throughSequence = end && end < watermark ? end : watermark;
      tail.push({ afterSequence, throughSequence });
      afterSequence = throughSequence;
    }
    return new Journal(reader, stream, watermark, last?.recordedAt ?? null, lastBlock, tail);
  }

  tally(): Promise<JournalTally> {
    return this.sum(this.lastBlock, this.tail, END_OF_TIME);
  }

  /** Of what occurred before `time`. */
  async tallyBefore(time: Date): Promise<JournalTally> {
    if (await this.beginsFrom(time)) return new Tally();
    const block = await readBlockBefore(this.reader, this.stream, this.watermark, time);
    return this.sum(block, await this.spansAfter(block, 'earliestAt', time), time);
  }

  /** The matching transitions of operations that began before `from`, in slices. */
  async *carriedOver(filter: StepFilter & { from: Date }): AsyncGenerator<Transition[]> {
    const { reader, stream } = this;
    if (await this.beginsFrom(filter.from)) return;
    const block = await readBlockBefore(reader, stream, this.watermark, filter.from);
    for await (const span of paced(await this.spansAfter(block, 'oldestStartAt', filter.from))) {
      yield await reader.select(
        tables.transition,
        `WHERE ${inSpan(stream)} AND ${MATCHES} AND "operationStartedAt" < ? ORDER BY "sequence"`,
        [...spanParameters(stream, span), ...matchParameters(filter), filter.from],
      );
    }
  }

  /** Up to `take` matching transitions, newest first. */
  async find(filter: StepFilter, throughSequence: bigint, take: number): Promise<Transition[]> {
    const { reader, stream } = this;
    const found: Transition[] = [];
    if (take === 0) return found;
    for await (const span of paced(this.spansWith(filter, throughSequence))) {
      const end = span.throughSequence < throughSequence ? span.throughSequence : throughSequence;
      const rows = await reader.select(
        tables.transition,
        `WHERE ${inSpan(stream)} AND ${MATCHES} ORDER BY "sequence" DESC LIMIT ?`,
        [stream.id, span.afterSequence, end, ...matchParameters(filter), take - found.length],
      );
      if (found.push(...rows) === take) break;
    }
    return found;
  }

  private async sum(
    block: JournalBlock | undefined,
    spans: readonly Span[],
    before: Date,
  ): Promise<JournalTally> {
    const tally: JournalTally = new Tally(block?.tally);
    for await (const span of paced(spans)) {
      addGroups(tally, await readGroups(this.reader, this.stream, span, before));
    }
    return tally;
  }

  /** Operations begin in the order of their first steps, so the first step speaks for all. */
  private async beginsFrom(time: Date): Promise<boolean> {
    const [first] = await this.reader.select(
      tables.transition,
      `WHERE "${this.stream.column}" = ? ORDER BY "sequence" LIMIT 1`,
      [this.stream.id],
    );
    return !first || first.operationStartedAt >= time;
  }

  private async horizon(time: Date | undefined): Promise<bigint> {
    if (!this.lastBlock) return 0n;
    return time ? readHorizon(this.reader, this.lastBlock, time) : this.lastBlock.throughSequence;
  }

  /** The spans after a block that may reach back before `time`. An expiry is dated when due. */
  private async spansAfter(
    block: JournalBlock | undefined,
    column: 'earliestAt' | 'oldestStartAt',
    time: Date,
  ): Promise<Span[]> {
    const blocks = await this.reader.query<Span>(
      `SELECT "afterSequence", "throughSequence" FROM "JournalBlock"
       WHERE "streamId" = ? AND "throughSequence" > ? AND "throughSequence" <= ? AND "${column}" < ?
       ORDER BY "throughSequence"`,
      [this.stream.id, block?.throughSequence ?? 0n, await this.horizon(time), time],
    );
    return [...blocks, ...this.tail];
  }

  /** The spans that may hold a match at or below a sequence, newest first. */
  private async *spansWith(filter: StepFilter, sequence: bigint): AsyncGenerator<Span> {
    yield* this.tail.filter((span) => span.afterSequence < sequence).reverse();
    const { from, before } = filter;
    const past = from && (await readBlockBefore(this.reader, this.stream, this.watermark, from));
    const floor = past?.throughSequence ?? 0n;
    let through = await this.horizon(before);
    while (through > floor) {
      const blocks = await this.reader.query<Span>(
        `SELECT "afterSequence", "throughSequence" FROM "JournalBlock"
         WHERE "streamId" = ? AND "throughSequence" > ? AND "throughSequence" <= ?
           AND "afterSequence" < ? AND ("outcomes" & ?) <> 0 AND "earliestAt" < ?
         ORDER BY "throughSequence" DESC LIMIT ${BLOCKS_PER_SEARCH}`,
        [this.stream.id, floor, through, sequence, filter.outcomes, before ?? END_OF_TIME],
      );
      yield* blocks;
      through = blocks[BLOCKS_PER_SEARCH - 1]?.afterSequence ?? 0n;
    }
  }
}

async function* paced(spans: Iterable<Span> | AsyncIterable<Span>): AsyncGenerator<Span> {
  let isFirst = true;
  for await (const span of spans) {
    if (!isFirst) await letOthersRun();
    isFirst = false;
    yield span;
  }
}
