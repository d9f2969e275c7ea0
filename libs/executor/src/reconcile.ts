import type { ReceiptInput } from '@hubu/contracts/hubu';
import { receiptColumn, type Attempt } from './attempt';

/** What a person makes of an attempt in doubt. */
export type Decision =
  | { action: 'settle'; receipt: ReceiptInput }
  | { action: 'release' }
  /** Resume it once more. That only asks the provider; it never sends the work again. */
  | { action: 'reinspect' };

export function decisionColumns(decision: Decision): Partial<Attempt> {
  switch (decision.action) {
    case 'settle':
      return { status: 'settling', owed: 'settle', ...receiptColumn(decision.receipt) };
    case 'release':
      return { status: 'executing', owed: 'release' };
    case 'reinspect':
      return { status: 'executing', owed: null };
  }
}
