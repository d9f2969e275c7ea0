import { Refusal } from '@hubu/contracts';
import type { HubuRefusal, ReportSpendInput, SpendReport } from '@hubu/contracts/hubu';
import type { Reader } from '@hubu/database';
import { refuse } from '../books/refusals';
import { calendarSpan } from '../budgets/calendar';
import { tables, type Owner } from '../generated';
import type { Hubu } from '../hubu';
import { readSumsThrough, type Dimension, type SpendTally } from './checkpoints';
import { readLabels } from './labels';
import { localDate, positionBefore, readRange, type Range } from './range';
import { grandTotals, totalsBy, type Label } from './totals';

const MAX_DAYS = 366;

/** Postings never change, so a range of positions is a snapshot by itself. */
export async function reportSpend(
  hubu: Hubu,
  owner: Owner,
  input: ReportSpendInput,
): Promise<SpendReport | HubuRefusal> {
  const { reader } = hubu.database;
  const { by } = input;
  const range = await readRange(reader, owner, input, new Date(hubu.sources.nowMs()));
  const dimension = by === 'agent' || by === 'pool' ? by : 'scope';
  const whole = await readSumsIn(reader, owner.id, dimension, range);
  const ownLabel = await readLabels(hubu, owner.id, by, whole);
  const labelOf = input.top ? largestOnly(input.top, whole, ownLabel) : ownLabel;
  const totals = grandTotals(
    by === 'pool' ? await readSumsIn(reader, owner.id, 'scope', range) : whole,
  );
  if (by !== 'day' && !input.daily) {
    return { range: range.view, rows: totalsBy(whole, labelOf), totals };
  }

  const days = await readDays(reader, owner, range);
  if (days instanceof Refusal) return days;
  const rows: SpendReport['rows'] = [];
  let earlier = await readSumsThrough(reader, owner.id, dimension, range.after);
  for (const { date, through } of days) {
    const sums = await readSumsThrough(reader, owner.id, dimension, through);
    const label = by === 'day' ? () => ({ key: date, name: date }) : labelOf;
    for (const row of totalsBy(sums.since(earlier), label)) rows.push({ ...row, date });
    earlier = sums;
  }
  return { range: range.view, rows, totals };
}

type LabelOf = (value: string | null) => Label;

/** A chart of 500 agents over 90 days would otherwise need 45,000 rows. */
function largestOnly(top: number, whole: SpendTally, labelOf: LabelOf): LabelOf {
  const counts = new Map<string, number>();
  const kept = new Set<string | null>();
  for (const row of totalsBy(whole, labelOf)) {
    const kind = `${row.class} ${row.amount.currency}`;
    const rank = (counts.get(kind) ?? 0) + 1;
    counts.set(kind, rank);
    if (rank <= top) kept.add(row.key);
  }
  return (value) => {
    const label = labelOf(value);
    return kept.has(label.key) ? label : { key: '*', name: 'Others' };
  };
}

export async function readSumsIn(
  reader: Reader,
  ownerId: string,
  dimension: Dimension,
  { after, through }: Range,
): Promise<SpendTally> {
  const earlier = await readSumsThrough(reader, ownerId, dimension, after);
  return (await readSumsThrough(reader, ownerId, dimension, through)).since(earlier);
}

/** The days that have postings, each with its last position. */
async function readDays(
  reader: Reader,
  owner: Owner,
  { after, through, view: { timezone } }: Range,
): Promise<{ date: string; through: number }[] | HubuRefusal> {
  const days = [];
  for (let position = after; position < through;) {
    if (days.length === MAX_DAYS) {
      return refuse('invalid_query', `from: a daily report holds ${MAX_DAYS} days; ask for fewer`);
    }
    const key = [owner.id, position + 1];
    const [first] = await reader.find(tables.posting, ['ownerId', 'position'], [key]);
    if (!first) throw new Error(`posting ${position + 1} is missing; verify the ledger`);
    const { startMs, endMs } = calendarSpan('day', timezone, first.createdAt.getTime());
    position = Math.min(await positionBefore(reader, owner, endMs), through);
    days.push({ date: localDate(startMs, timezone), through: position });
  }
  return days;
}
