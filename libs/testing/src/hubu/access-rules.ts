import { randomUUID } from 'node:crypto';
import type { Capability, HubuRouteName } from '@hubu/contracts/hubu';
import { STARTER_POLICY_YAML } from '@hubu/policy';
import type { CallerName, Estate } from './estate';
import { receiptFor } from './purchase-requests';

type Input = Record<string, unknown>;

/** One way to use a route. */
export interface Use {
  /** Written out here, never read from the route table, which is what is being tested. */
  allowed: readonly CallerName[] | 'anyone';
  capability?: Capability;
  /** A valid input, on things made for it. */
  input?(estate: Estate): Promise<Input> | Input;
}

const ADMINS = ['installation', 'owner', 'spendingOwner'] as const;
const READERS = [...ADMINS, 'readOnlyOwner'] as const;
const READERS_AND_AGENT = [...READERS, 'agent'] as const;
const SPENDERS = ['installation', 'spendingOwner', 'agent'] as const;
const EXECUTORS = ['installation', 'executor', 'managedExecutor'] as const;
const EVERY_BEARER = [...READERS_AND_AGENT, ...EXECUTORS];

const EVIDENCE = { provider_reference: 'invoice-1', evidence: 'read the invoice' };
const PUBLIC: Use[] = [{ allowed: 'anyone' }];

const ofAgent = ({ agent }: Estate): Input => ({ agent_id: agent.agent_id });
const ofAccount = ({ agent }: Estate): Input => ({ account_id: agent.account_id });
const ofBudget = ({ agent }: Estate): Input => ({ budget_id: agent.budget_id });
const ofPolicy = ({ policyId }: Estate): Input => ({ policy_id: policyId });
const nothing = (): Input => ({});

function plus(base: NonNullable<Use['input']>, more: Input): Use['input'] {
  return async (estate) => ({ ...(await base(estate)), ...more });
}

function reads(...inputs: Use['input'][]): Use[] {
  return inputs.map((input) => ({ allowed: READERS_AND_AGENT, input }));
}

function changes(...inputs: Use['input'][]): Use[] {
  return inputs.map((input) => ({ allowed: ADMINS, input }));
}

const claimed = (estate: Estate): Promise<Input> => estate.claimed();
const reported = (estate: Estate): Promise<Input> => estate.reported();
const billed = { receipt: receiptFor('0.50') };
const historyReads = reads(nothing, ofAgent, ofAccount);
const policyReads = reads(nothing, ofAgent, ofPolicy);
const spending: Use[] = [{ allowed: SPENDERS, input: ({ agent }) => agent.spendRequest() }];
const claiming: Use[] = [{ allowed: EXECUTORS, input: (estate) => estate.claimable() }];

/**
 * Who may call each of Hubu's routes, and with what. The access tests and the benchmark's survey
 * both read it. The type makes a new route a compile error until it has its rules here.
 */
export const ACCESS_RULES: Record<HubuRouteName, Use[]> = {
  getHealth: PUBLIC,
  getVersion: PUBLIC,
  getExecutorGuidance: PUBLIC,
  discoverExecutorGuidance: PUBLIC,
  getRegistrationGuidance: PUBLIC,
  discoverRegistrationGuidance: PUBLIC,

  initOwner: [{ allowed: ['installation'], input: ({ username }) => ({ username }) }],
  getUser: [{ allowed: READERS }],
  listUsers: [{ allowed: READERS }],
  registerAgent: changes(() => ({ name: randomUUID(), version: '1' })),
  listAgents: [
    { allowed: READERS_AND_AGENT },
    { allowed: ['installation'], input: () => ({ all: true }) },
    { allowed: EVERY_BEARER, input: () => ({ operational_probe: true }) },
  ],
  renameAgent: [
    {
      allowed: ADMINS,
      capability: 'approval',
      input: (estate) => ({ ...ofAgent(estate), name: randomUUID(), reason: 'clearer' }),
    },
  ],
  getAgentHistory: reads(ofAgent),

  createCredential: [
    { allowed: ADMINS, input: plus(ofAgent, { kind: 'agent' }) },
    { allowed: ['installation'], input: () => ({ kind: 'executor', all_owners: true }) },
    { allowed: ADMINS, capability: 'approval', input: () => ({ kind: 'approval' }) },
    { allowed: ADMINS, capability: 'reconciliation', input: () => ({ kind: 'reconciliation' }) },
  ],
  listCredentials: [{ allowed: READERS }, { allowed: READERS, input: ofAgent }],
  rotateCredential: [
    { allowed: ADMINS, input: (estate) => estate.credential('executor') },
    {
      allowed: ['installation'],
      capability: 'approval',
      input: (estate) => estate.credential('approval'),
    },
  ],
  revokeCredential: changes((estate) => estate.credential('executor')),
  getOwnCredential: [{ allowed: EVERY_BEARER }],

  applyPolicy: [
    {
      allowed: ADMINS,
      input: (estate) => ({
        ...ofAgent(estate),
        policy_yaml: STARTER_POLICY_YAML,
        display_name: randomUUID(),
      }),
    },
  ],
  unassignPolicy: changes((estate) => estate.agentWithOwnPolicy()),
  listPolicies: [{ allowed: READERS }],
  showPolicy: policyReads,
  exportPolicy: policyReads,
  getPolicyHistory: policyReads,
  diffPolicy: reads(plus(ofAgent, { from_revision: 1 }), plus(ofPolicy, { from_revision: 1 })),
  registerScope: changes((estate) => estate.newScope()),
  testPolicy: changes(plus(ofAgent, { amount: '1' })),
  replayPolicy: changes(
    plus(ofAgent, { policy_yaml: STARTER_POLICY_YAML, since: '2020-01-01T00:00:00Z' }),
  ),
  addWebhook: changes((estate) => ({ url: estate.owner.url })),
  listWebhooks: [{ allowed: READERS }],
  testWebhook: changes((estate) => estate.webhook()),
  removeWebhook: changes((estate) => estate.webhook()),
  reportSpend: [{ allowed: READERS, input: () => ({ by: 'agent' }) }],
  exportLedger: [nothing, ofAgent].map((filter) => ({
    allowed: READERS,
    input: plus(filter, { format: 'csv' }),
  })),
  verifyLedger: [{ allowed: READERS }],
  closeMonth: [
    { allowed: ADMINS, capability: 'reconciliation', input: () => ({ month: '2020-01' }) },
  ],
  reopenMonth: [
    { allowed: ADMINS, capability: 'reconciliation', input: () => ({ month: '2020-02' }) },
  ],
  listScopes: [{ allowed: EVERY_BEARER }],

  createBudget: [
    {
      allowed: ADMINS,
      input: (estate) => ({ ...estate.newWindow(), ...ofAgent(estate), currency: 'usdc' }),
    },
  ],
  listBudgets: reads(nothing, ofAgent),
  revokeBudget: changes((estate) => estate.spareBudget()),
  updateBudget: [
    {
      allowed: ADMINS,
      input: plus((estate) => estate.spareBudget(), { amount_limit: '9', expected_revision: 1 }),
    },
  ],
  getBudgetHistory: reads(ofBudget),
  topUpBudget: changes(plus((estate) => estate.spareBudget(), { amount: '1', top_up_key: 'more' })),
  listBudgetPeriods: reads(ofBudget),
  createPool: changes(async (estate) => ({
    name: randomUUID(),
    amount: '1',
    parent_id: (await estate.pool()).pool_id,
  })),
  listPools: [{ allowed: READERS }],
  addPoolMember: changes(async (estate) => ({
    ...(await estate.pool()),
    ...(await estate.spareAgent()),
  })),
  removePoolMember: changes((estate) => estate.poolMember()),
  deletePool: changes((estate) => estate.pool()),
  freeze: changes(
    (estate) => estate.spareAgent(),
    (estate) => estate.pool(),
  ),
  unfreeze: changes(nothing, ofAgent, (estate) => estate.pool()),
  listFreezes: [{ allowed: READERS }],
  getRecovery: [{ allowed: ['installation'] }],
  bookLostSpend: [
    {
      allowed: ['installation'],
      capability: 'reconciliation',
      input: ({ agent }) => ({
        agent_id: agent.agent_id,
        cost: { amount: '1', scale: 2, currency: 'usd' },
        merchant: 'Print shop',
        spent_at: new Date().toISOString(),
        evidence: EVIDENCE.evidence,
        booking_key: randomUUID(),
      }),
    },
  ],
  finishRecovery: [
    {
      allowed: ['installation'],
      capability: 'reconciliation',
      input: ({ owner }) => ({ owner_id: owner.id, gap_booked: true, credentials_reviewed: true }),
    },
  ],
  setSpendingTarget: changes((estate) => estate.newWindow()),
  listSpendingTargets: [{ allowed: READERS }],
  revokeSpendingTarget: changes((estate) => estate.target()),

  authorize: spending,
  pay: spending,
  voidAuthorization: [{ allowed: SPENDERS, input: (estate) => estate.voidable() }],
  getApproval: reads((estate) => estate.pending()),
  listApprovalsInForce: reads(nothing, ofAgent),
  endApproval: changes((estate) => estate.approvedCalls()),
  listProvisionalPrices: [{ allowed: READERS }],
  resolveApproval: [
    {
      allowed: ADMINS,
      capability: 'approval',
      input: plus((estate) => estate.pending(), { decision: 'approve' }),
    },
  ],

  resolveAuthorization: [{ allowed: EXECUTORS, input: (estate) => estate.token() }],
  validateAuthorization: claiming,
  claim: claiming,
  getClaim: [{ allowed: [...READERS, ...EXECUTORS], input: claimed }],
  settle: [
    { allowed: EXECUTORS, input: plus(claimed, billed) },
    {
      allowed: ADMINS,
      capability: 'reconciliation',
      input: plus(reported, { ...billed, ...EVIDENCE }),
    },
  ],
  release: [
    { allowed: EXECUTORS, input: claimed },
    { allowed: ADMINS, capability: 'reconciliation', input: plus(reported, EVIDENCE) },
  ],
  reportClaim: [{ allowed: EXECUTORS, input: plus(claimed, { reason: 'timed out' }) }],
  executorBatch: [
    {
      allowed: EXECUTORS,
      input: async (estate) => ({ commands: [{ op: 'release', ...(await claimed(estate)) }] }),
    },
  ],
  settleLate: [{ allowed: ['managedExecutor'], input: plus(claimed, billed) }],
  releaseLate: [{ allowed: ['managedExecutor'], input: claimed }],
  listUnreconciledClaims: [{ allowed: READERS }],

  listLedger: [
    ...historyReads,
    ...reads((estate) => ({ ...ofAgent(estate), ...ofBudget(estate) })),
  ],
  summarizeLedger: historyReads,
  listWalletLedger: reads(nothing),
  correctLedger: [
    { allowed: ADMINS, capability: 'reconciliation', input: (estate) => estate.correction() },
  ],
  listAuthorizations: historyReads,
  getAuthorization: reads(
    async ({ agent }) => ({ authorization_id: (await agent.authorize()).decision_id }),
    async ({ agent }) => {
      const { agent_id, operation_key } = await agent.authorize();
      return { agent_id, operation_key };
    },
  ),
  searchLedger: [{ allowed: READERS }, { allowed: READERS, input: ofAgent }],
  listRequests: [{ allowed: READERS }, { allowed: READERS, input: ofAgent }],
  getTimeline: [
    {
      allowed: READERS,
      input: async ({ agent }) => ({ decision_id: (await agent.authorize()).decision_id }),
    },
  ],
  watch: reads(nothing),
  summarizeGovernance: historyReads,
  listGovernanceRecords: historyReads,
  getGovernanceRecord: reads(
    ...[nothing, ofAgent, ofAccount].map((filter) => async (estate: Estate) => ({
      ...filter(estate),
      ...(await estate.governanceRecord()),
    })),
  ),
};
