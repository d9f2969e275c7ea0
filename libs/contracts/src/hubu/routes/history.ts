import type { RouteTable } from '../../route';
import type { HubuAccess } from '../access';
import {
  authorizationList,
  getAuthorizationInput,
  listAuthorizationsInput,
  oneAuthorization,
} from '../authorization-records';
import {
  getGovernanceRecordInput,
  governanceQuery,
  governanceRecordList,
  governanceReport,
  listGovernanceRecordsInput,
  oneGovernanceRecord,
} from '../governance';
import {
  correction,
  correctLedgerInput,
  ledgerPage,
  ledgerSummary,
  listLedgerInput,
  listWalletLedgerInput,
  summarizeLedgerInput,
  walletLedger,
} from '../ledger';
import { watchInput, watchSnapshot } from '../watch';

export const historyRoutes = {
  listLedger: {
    method: 'GET',
    path: '/ledger/transactions',
    summary: 'List ledger transactions',
    access: { kinds: ['owner', 'agent'] },
    input: listLedgerInput,
    output: ledgerPage,
  },
  summarizeLedger: {
    method: 'GET',
    path: '/ledger/summary',
    summary: 'Total the ledger by merchant, agent and day',
    access: { kinds: ['owner', 'agent'] },
    input: summarizeLedgerInput,
    output: ledgerSummary,
  },
  listWalletLedger: {
    method: 'GET',
    path: '/ledger',
    summary: 'List mock payments only',
    access: { kinds: ['owner', 'agent'] },
    input: listWalletLedgerInput,
    output: walletLedger,
  },
  correctLedger: {
    method: 'POST',
    path: '/ledger/corrections',
    summary: 'Post an adjustment that corrects a recorded cost',
    access: { kinds: ['owner'], capability: 'reconciliation' },
    input: correctLedgerInput,
    output: correction,
  },
  listAuthorizations: {
    method: 'GET',
    path: '/spend/authorizations',
    summary: 'List authorization records',
    access: { kinds: ['owner', 'agent'] },
    input: listAuthorizationsInput,
    output: authorizationList,
  },
  getAuthorization: {
    method: 'GET',
    path: '/spend/authorizations/show',
    summary: 'Read one authorization record',
    access: { kinds: ['owner', 'agent'] },
    input: getAuthorizationInput,
    output: oneAuthorization,
  },
  watch: {
    method: 'GET',
    path: '/watch',
    summary: 'Read each balance and the newest decisions, in one snapshot',
    access: { kinds: ['owner', 'agent'] },
    input: watchInput,
    output: watchSnapshot,
  },
  summarizeGovernance: {
    method: 'GET',
    path: '/governance/summary',
    summary: 'Count what policies, people and executors decided',
    access: { kinds: ['owner', 'agent'] },
    input: governanceQuery,
    output: governanceReport,
    invalidCode: 'governance_invalid_query',
  },
  listGovernanceRecords: {
    method: 'GET',
    path: '/governance/records',
    summary: 'List the facts behind a governance summary',
    access: { kinds: ['owner', 'agent'] },
    input: listGovernanceRecordsInput,
    output: governanceRecordList,
    invalidCode: 'governance_invalid_query',
  },
  getGovernanceRecord: {
    method: 'GET',
    path: '/governance/records/:record_id',
    summary: 'Read one governance fact',
    access: { kinds: ['owner', 'agent'] },
    input: getGovernanceRecordInput,
    output: oneGovernanceRecord,
    invalidCode: 'governance_invalid_query',
  },
} as const satisfies RouteTable<HubuAccess>;
