import {
  modelScope,
  type BatchCommand,
  type BatchResult,
  type ExecutionScope,
  type HubuRefusal,
} from '@hubu/contracts/hubu';
import { LRUCache } from 'lru-cache';
import { agentById } from '../agents/store';
import type { Books } from '../books/books';
import { command, type Command } from '../books/command';
import { present } from '../books/present';
import { refuse } from '../books/refusals';
import { refuseOtherExecutor, takeClaim } from '../claims/claim';
import type { Agent, Authorization } from '../generated';
import { loadPolicyInForce, type Judge } from '../policies/policy-in-force';
import { admit, assess, NO_POLICY, type Assessment, type Lifetimes } from '../spend/admit';
import { loadMeans, type Means } from '../spend/means';
import { authorizationByClaim } from '../spend/store';
import type { Terms } from '../spend/terms';
import { admitted, declined } from './answers';
import { ApprovalRequests } from './approval-requests';
import type { Delegation } from './principals';

type Call = Extract<BatchCommand, { op: 'admit' | 'check' }>;

interface Loaded {
  agent: Agent;
  judge: Judge | undefined;
  means: Means;
  requests: ApprovalRequests;
  /** What already has the call's claim id, as a list that the whole batch shares. */
  claimed: Authorization[];
}

interface Admission extends Loaded {
  lifetimes: Lifetimes;
  delegation: Delegation;
  call: Call;
  terms: Terms;
}

/** One object for each model, so that its digest is computed once. */
const scopes = new LRUCache<string, ExecutionScope>({ max: 2000 });

/** Authorizes a model call as its agent and claims it as the executor, in one step. */
export function admitCall(
  lifetimes: Lifetimes,
  delegation: Delegation,
  call: Call,
): Command<BatchResult> {
  const scope = scopeOfCall(call);
  const terms: Terms = {
    amountUnits: BigInt(call.units),
    currency: 'usd',
    merchant: null,
    scope,
    category: null,
    taskId: null,
    reason: `Call ${call.model}`,
    leaseProfile: lifetimes.leases.default_lease_profile,
  };
  return command<Loaded, BatchResult>({
    lane: 'spend',
    async load(books) {
      const refusal = refuseOtherExecutor(delegation.executor, scope);
      if (refusal) return refusal;
      const agent = present(await books.findOwn(agentById, present(delegation.agent.agentId)));
      const [judge, means, requests, claimed] = await Promise.all([
        loadPolicyInForce(books, agent),
        loadMeans(books, agent, terms.currency),
        ApprovalRequests.load(books, agent.id, scope),
        call.op === 'admit' ? books.findAll(authorizationByClaim, call.claim_id) : [],
      ]);
      return { agent, judge, means, requests, claimed };
    },
    decide: (books, loaded) => decideCall(books, { lifetimes, delegation, call, terms, ...loaded }),
  });
}

function scopeOfCall({ provider, model }: Call): ExecutionScope {
  const key = `${provider} ${model}`;
  let scope = scopes.get(key);
  if (!scope) scopes.set(key, (scope = modelScope(provider, model)));
  return scope;
}

function decideCall(books: Books, admission: Admission): BatchResult | HubuRefusal {
  const { agent, judge, means, requests, claimed, call, terms } = admission;
  if (claimed[0]) return replay(claimed[0], admission);
  if (!judge) return NO_POLICY;

  const assessment = assess(agent, terms, judge, means);
  const { verdict } = assessment;
  // A person's approval has its own hold, but overrides neither a deny rule nor a freeze.
  const mayUseApproval = (verdict === 'needs_approval' || verdict === 'blocked') && !means.frozen;
  const approved = mayUseApproval ? requests.approvedFor(terms.amountUnits) : undefined;

  if (verdict !== 'allowed' && !approved) {
    const isRecorded = call.op === 'admit' && !call.tentative;
    const record = isRecorded ? recordDecline(books, admission, assessment) : undefined;
    return declined(agent, terms, assessment, record);
  }
  if (call.op === 'check') return { outcome: 'fits', account_id: agent.accountId };

  if (approved) requests.releaseApprovedBelow(terms.amountUnits);
  const authorization = approved ?? store(books, admission, assessment);
  takeClaim(books, authorization, {
    leases: admission.lifetimes.leases,
    caller: admission.delegation.executor,
    claimId: call.claim_id,
  });
  claimed.push(authorization);
  return admitted(authorization);
}

/** Only a live claim replays, since the answer tells the executor to send the call. */
function replay(
  earlier: Authorization,
  { agent, delegation, terms }: Admission,
): BatchResult | HubuRefusal {
  const isSame =
    earlier.agentId === agent.id &&
    earlier.claimedBy === delegation.executor.credential.id &&
    earlier.reason === terms.reason &&
    earlier.amountUnits >= terms.amountUnits;
  return isSame && earlier.state === 'claimed'
    ? admitted(earlier)
    : refuse('operation_conflict', 'claim_id: has ended or is for another call; choose a new one');
}

function recordDecline(books: Books, admission: Admission, assessment: Assessment): Authorization {
  if (assessment.verdict === 'needs_approval') {
    const pending = admission.requests.pendingFor(admission.terms.amountUnits);
    if (pending) return pending;
    admission.requests.withdrawPending();
  }
  return store(books, admission, assessment);
}

function store(books: Books, admission: Admission, assessment: Assessment): Authorization {
  const { agent, terms, means, lifetimes, delegation } = admission;
  // The claim id is what replays, so the operation's key only has to be new.
  const input = { operation_key: `call:${books.newUuid()}` };
  const request = { agent, input, terms, actor: delegation.agent.actor, previous: undefined };
  return admit(books, request, { assessment, means, lifetimes });
}
