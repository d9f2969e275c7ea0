import { noInput } from '../../fields';
import type { RouteTable } from '../../route';
import type { HubuAccess } from '../access';
import {
  bookedSpend,
  bookLostSpendInput,
  finishedRecovery,
  finishRecoveryInput,
  recovery,
} from '../recovery';

/** For the installation alone: any other credential may be one that the restore revived. */
export const recoveryRoutes = {
  getRecovery: {
    method: 'GET',
    path: '/recovery',
    summary: 'List the owners that a restore has frozen',
    access: { kinds: [] },
    input: noInput,
    output: recovery,
  },
  bookLostSpend: {
    method: 'POST',
    path: '/recovery/spend',
    summary: 'Post spend that a restored ledger lacks',
    access: { kinds: [], capability: 'reconciliation' },
    input: bookLostSpendInput,
    output: bookedSpend,
  },
  finishRecovery: {
    method: 'POST',
    path: '/recovery/finish',
    summary: "Lift a restore's freeze from one owner",
    access: { kinds: [], capability: 'reconciliation' },
    input: finishRecoveryInput,
    output: finishedRecovery,
  },
} as const satisfies RouteTable<HubuAccess>;
