import type { HandlersFor, Hubu } from '../hubu';
import { getAuthorization, listAuthorizations } from './authorizations/read-records';
import {
  getGovernanceRecord,
  listGovernanceRecords,
  summarizeGovernance,
} from './governance/read-governance';
import { correctLedger } from './ledger/correct-ledger';
import { listLedger, listWalletLedger } from './ledger/list-ledger';
import { summarizeLedger } from './ledger/summarize-ledger';
import { foundView, transactionView } from './ledger/views';
import { listApprovalsInForce } from './requests/list-approvals';
import { getTimeline, listRequests } from './requests/read-requests';
import { watch } from './watch/watch';

export function historyHandlers(
  hubu: Hubu,
): HandlersFor<
  | 'listLedger'
  | 'listWalletLedger'
  | 'summarizeLedger'
  | 'correctLedger'
  | 'listAuthorizations'
  | 'getAuthorization'
  | 'searchLedger'
  | 'listRequests'
  | 'listApprovalsInForce'
  | 'getTimeline'
  | 'watch'
  | 'summarizeGovernance'
  | 'listGovernanceRecords'
  | 'getGovernanceRecord'
> {
  return {
    listLedger: (input, caller) => listLedger(hubu, caller, input, transactionView),
    searchLedger: (input, caller) => listLedger(hubu, caller, input, foundView),
    listWalletLedger: (input, caller) => listWalletLedger(hubu, caller, input),
    summarizeLedger: (input, caller) => summarizeLedger(hubu, caller, input),
    correctLedger: (input, caller) => hubu.writer.run(caller, correctLedger(caller, input)),
    listAuthorizations: (input, caller) => listAuthorizations(hubu, caller, input),
    getAuthorization: (input, caller) => getAuthorization(hubu, caller, input),
    listRequests: (input, caller) => listRequests(hubu, caller, input),
    listApprovalsInForce: (input, caller) => listApprovalsInForce(hubu, caller, input),
    getTimeline: (input, caller) => getTimeline(hubu, caller, input),
    watch: (input, caller) => watch(hubu, caller, input),
    summarizeGovernance: (input, caller) => summarizeGovernance(hubu, caller, input),
    listGovernanceRecords: (input, caller) => listGovernanceRecords(hubu, caller, input),
    getGovernanceRecord: (input, caller) => getGovernanceRecord(hubu, caller, input),
  };
}
