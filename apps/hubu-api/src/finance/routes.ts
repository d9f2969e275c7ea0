import type { Caller } from '../access/caller';
import { present } from '../books/present';
import { tables, type Owner } from '../generated';
import type { HandlersFor, Hubu } from '../hubu';
import { closeMonth } from './close-month';
import { reopenMonth } from './closings';
import { exportLedger } from './export';
import { reportSpend } from './report';
import { verifyLedger } from './verify-ledger';

export function financeHandlers(
  hubu: Hubu,
): HandlersFor<'reportSpend' | 'exportLedger' | 'closeMonth' | 'reopenMonth' | 'verifyLedger'> {
  const ownerOf = async ({ ownerId }: Caller): Promise<Owner> =>
    present((await hubu.database.reader.find(tables.owner, ['id'], [[ownerId]]))[0]);
  return {
    reportSpend: async (input, caller) => reportSpend(hubu, await ownerOf(caller), input),
    exportLedger: async (input, caller) => exportLedger(hubu, await ownerOf(caller), input),
    closeMonth: async (input, caller) => closeMonth(hubu, caller, await ownerOf(caller), input),
    reopenMonth: (input, caller) => hubu.writer.run(caller, reopenMonth(input.month)),
    verifyLedger: async (input, caller) => verifyLedger(hubu, await ownerOf(caller), input),
  };
}
