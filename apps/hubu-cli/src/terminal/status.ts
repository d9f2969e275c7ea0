import { toned, type Cell, type Tone } from './cell';

const statusesByTone: Partial<Record<Tone, string[]>> = {
  good: ['active', 'allow', 'approved', 'authorized', 'passed', 'settled', 'succeeded'],
  warn: [
    'approval',
    'claimed',
    'exhausted',
    'needs_approval',
    'pending',
    'reconciliation_required',
    'unverified',
  ],
  bad: ['blocked', 'declined', 'denied', 'deny', 'failed'],
  dim: ['expired', 'released', 'revoked', 'scheduled'],
};

/** A state's name, in the colour of what it means. */
export function status(name: string): Cell {
  const [tone] =
    Object.entries(statusesByTone).find(([, names]) => names.includes(name.toLowerCase())) ?? [];
  return tone ? toned(tone as Tone, name) : name;
}
