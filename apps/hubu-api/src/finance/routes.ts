import type { Caller } from '../access/caller';
import type { Owner } from '../generated';
import type { HandlersFor, Hubu } from '../hubu';
import { readOwner } from '../owners/store';
import { closeMonth } from './close-month';
import { reopenMonth } from './closings';
import { exportLedger } from './export';
import { reportSpend } from './report';
import { verifyLedger } from './verify-ledger';

export function financeHandlers(
  hubu: Hubu,
): HandlersFor<'reportSpend' | 'exportLedger' | 'closeMonth' | 'reopenMonth' | 'verifyLedger'> {
  const ownerOf = ({ ownerId }: Caller): Promise<Owner> => readOwner(hubu.database.reader, ownerId);
  return {
    reportSpend: async (input, caller) => reportSpend(hubu, await ownerOf(caller), input),
    exportLedger: async (input, caller) => exportLedger(hubu, await ownerOf(caller), input),
    closeMonth: async (input, caller) => closeMonth(hubu, caller, await ownerOf(caller), input),
    reopenMonth: (input, caller) => hubu.writer.run(caller, reopenMonth(input.month)),
    verifyLedger: async (input, caller) => verifyLedger(hubu, await ownerOf(caller), input),
  };
}
