import type { HubuRefusal } from '@hubu/contracts/hubu';
import { Temporal } from 'temporal-polyfill';
import type { Caller } from '../access/caller';
import { command, type Command } from '../books/command';
import { refuse } from '../books/refusals';
import { tables, type MonthClosing } from '../generated';
import { invoicesOf, type Invoice } from './invoices';
import { isSameZone, localDate, readLastPosition, readRange, type Range } from './range';
import { closingOfMonth, readClosings } from './store';

/** Fixes which postings are the month's. Under the owner's lock, none of them is still on its way. */
export function pinMonth(
  caller: Caller,
  { month, timezone }: { month: string; timezone: string },
  added: readonly Invoice[],
): Command<Range> {
  return command({
    lane: 'administer',
    async load(books) {
      const { reader, owner, now } = books;
      const refusal = refuseOtherZone(await readClosings(reader, owner.id), timezone);
      if (refusal) return refusal;
      const range = await readRange(reader, owner, { month, timezone }, now);
      const through = await readLastPosition(range);
      return { range, through, stored: await books.findOwn(closingOfMonth, owner.id, month) };
    },
    decide(books, { range, through, stored }) {
      if (range.startMs > books.now.getTime()) {
        return refuse('invalid_request', `month: ${month} has not begun; name an earlier one`);
      }
      const pinned: MonthClosing = range.closing ?? {
        ownerId: books.owner.id,
        month,
        timeZone: timezone,
        through: BigInt(through),
        closedAt: books.now,
        closedBy: caller.actor,
        reopenedAt: null,
        invoices: '',
      };
      const closing = { ...pinned, invoices: JSON.stringify(invoicesOf(range.closing, added)) };
      const { ownerId, month: same, ...changes } = closing;
      if (stored) books.update(tables.monthClosing, stored, changes);
      else books.insert(tables.monthClosing, closing);
      return { ...range, closing, view: { ...range.view, closed: true } };
    },
  });
}

/** Closing early can be a slip. Once the month is over, its closing is final. */
export function reopenMonth(month: string): Command<{ month: string }> {
  const next = Temporal.PlainYearMonth.from(month).add({ months: 1 }).toString();
  return command({
    lane: 'administer',
    load: (books) =>
      Promise.all([month, next].map((each) => books.findOwn(closingOfMonth, books.owner.id, each))),
    decide(books, [stored, following]) {
      if (!stored || stored.reopenedAt) return { month };
      if (localDate(books.now.getTime(), stored.timeZone) >= next) {
        return refuse('month_closed', `${month} is over and closed; post corrections instead`);
      }
      // Under a wrong clock it can have been closed already, with what this one passed on to it.
      if (following && !following.reopenedAt) {
        return refuse('month_closed', `${next} is closed too; reopen that first`);
      }
      books.update(tables.monthClosing, stored, { reopenedAt: books.now });
      return { month };
    },
  });
}

/** Months of two zones would overlap, or leave postings in none. */
function refuseOtherZone(closings: MonthClosing[], timezone: string): HubuRefusal | undefined {
  const other = closings.find(({ timeZone }) => !isSameZone(timeZone, timezone));
  return (
    other &&
    refuse(
      'month_closed',
      `timezone: ${other.month} was closed in ${other.timeZone}; use that zone`,
    )
  );
}
