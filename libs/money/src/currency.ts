export const CURRENCIES = ['usd', 'usdc'] as const;

/** Amounts in different currencies are never converted or added. */
export type Currency = (typeof CURRENCIES)[number];

export const DEFAULT_CURRENCY: Currency = 'usd';
