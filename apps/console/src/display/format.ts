import type { Money } from '@hubu/money';

const timeFormat = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' });

export type Shown = Pick<Money, 'display' | 'currency'>;

/** Exact: it never passes through a number. */
export function formatMoney({ display, currency }: Shown): string {
  const grouped = display.replace(/\d+/, (whole) => BigInt(whole).toLocaleString('en-US'));
  return `${grouped} ${currency.toUpperCase()}`;
}

export function formatTime(time: string): string {
  return timeFormat.format(new Date(time));
}

/** The services write their messages as clauses. One that starts with a field's name keeps its case. */
export function sentence(clause: string): string {
  return clause.replace(/^[a-z](?=[a-z]* )/, (letter) => letter.toUpperCase()).replace(/\.?$/, '.');
}
