import { Refusal } from '@hubu/contracts';
import {
  type Decision,
  type HubuOutput,
  type HubuRequest,
  type HubuRouteName,
} from '@hubu/contracts/hubu';
import { formatUnits } from '@hubu/money';
import { claimRequest, receiptFor } from '@hubu/testing';
import { Caller } from '../access/caller';
import { present } from '../books/present';
import type { HandlersFor } from '../hubu';
import { callHandler } from './call-handler';
import { AGENTS, ALLOWED_UNITS, ASKED_UNITS, askId, POOLS, type Ask, type Step } from './steps';

/** What replies have told of an attempt. A reply that was lost has told nothing. */
export interface Known {
  ask: Ask;
  decision: Decision;
  claimId?: string;
  postingId?: string;
}

const EVIDENCE = { provider_reference: 'invoice', evidence: 'its line' };

function rule(id: string, effect: string, aboveUnits: bigint): object {
  const when = { op: 'gt', field: 'amount', value: { money: formatUnits(aboveUnits) } };
  return { id, effect, reason: id, when };
}

const POLICY = JSON.stringify({
  id: 'simulated',
  version: '1',
  default_effect: 'allow',
  rules: [rule('large', 'needs_approval', ALLOWED_UNITS), rule('huge', 'deny', ASKED_UNITS)],
});

/** One owner of the real service, driven through its validation and its handlers. */
export class World {
  readonly known = new Map<string, Known>();
  readonly budgetIds = new Map<string, string>();
  private readonly agents = new Map<string, HubuOutput<'registerAgent'>>();
  /** The same credential, but allowed to finalize late. Claims keep their ordinary lease. */
  private readonly managed: Caller;

  constructor(
    private readonly handlers: HandlersFor<HubuRouteName>,
    private readonly caller: Caller,
  ) {
    this.managed = new Caller({ ...caller.credential, managed: true });
  }

  async setUp(): Promise<void> {
    await this.call('applyPolicy', { policy_yaml: POLICY });
    for (const [name, { units, every, parent }] of Object.entries({ ...AGENTS, ...POOLS })) {
      const limit = { amount: formatUnits(units), every, timezone: every && 'UTC' };
      if (name in POOLS) {
        const parent_id = parent && this.budgetIds.get(parent);
        const { pool } = await this.call('createPool', { name, parent_id, ...limit });
        this.budgetIds.set(name, pool.pool_id);
      } else {
        const agent = await this.call('registerAgent', { name, version: '1' });
        const { budget } = await this.call('createBudget', { agent_id: agent.agent_id, ...limit });
        this.agents.set(name, agent);
        this.budgetIds.set(name, budget.budget_id);
      }
    }
  }

  /** Queues the step at once, and gives its answer in the model's terms. */
  async perform(step: Step): Promise<string> {
    try {
      const answer = await ('ask' in step ? this.spend(step) : this.administer(step));
      return typeof answer === 'string' ? answer : 'ok';
    } catch (error) {
      if (error instanceof Refusal) return error.code;
      throw error;
    }
  }

  private async spend(step: Extract<Step, { ask: Ask }>): Promise<unknown> {
    const { ask } = step;
    const account_id = present(this.agents.get(ask.agent)).account_id;
    const operation = { account_id, operation_key: ask.key };
    if (step.kind === 'authorize' || step.kind === 'pay') {
      const request = { ...operation, amount: formatUnits(ask.units), reason: 'simulated' };
      return this.learn(ask, await this.call(step.kind, request));
    }

    const known = present(this.known.get(askId(ask)));
    const { decision_id, auth_token_id } = known.decision;
    const claim_id = known.claimId ?? '';
    switch (step.kind) {
      case 'approve':
      case 'decline': {
        const decision = step.kind === 'approve' ? 'approve' : 'deny';
        const request = { approval_request_id: decision_id, decision } as const;
        return this.learn(ask, await this.call('resolveApproval', request));
      }
      case 'void':
        return this.call('voidAuthorization', {
          ...operation,
          spend_auth_token_id: present(auth_token_id),
        });
      case 'claim':
        known.claimId = (await this.call('claim', claimRequest(known.decision))).claim_id;
        return undefined;
      case 'release':
        return this.call(step.late ? 'releaseLate' : 'release', { claim_id });
      case 'settle':
        return this.call(step.late ? 'settleLate' : 'settle', { claim_id, ...billed(step.nanos) });
      case 'report':
        return this.call('reportClaim', {
          claim_id,
          reason: 'in doubt',
          ...(step.nanos !== null && billed(step.nanos)),
        });
      case 'reconcile':
        return step.nanos === null
          ? this.call('release', { claim_id, ...EVIDENCE })
          : this.call('settle', { claim_id, ...EVIDENCE, ...billed(step.nanos) });
      case 'correct':
        return this.call('correctLedger', {
          transaction_id: present(known.postingId),
          corrected_cost: { amount: `${step.nanos}`, scale: 9, currency: 'usd' },
          correction_key: step.key,
          reason: 'misread',
          evidence: EVIDENCE.evidence,
        });
    }
  }

  private administer(step: Exclude<Step, { ask: Ask }>): Promise<unknown> {
    const budgetId = (name: string): string => present(this.budgetIds.get(name));
    switch (step.kind) {
      case 'top-up':
        return this.call('topUpBudget', {
          budget_id: budgetId(step.limit),
          amount: formatUnits(step.units),
          top_up_key: step.key,
        });
      case 'set-limit':
        return this.call('updateBudget', {
          budget_id: budgetId(step.limit),
          amount_limit: formatUnits(step.units),
          expected_revision: step.revision,
        });
      case 'freeze':
      case 'unfreeze':
        return this.call(step.kind, {
          agent_id: this.agents.get(step.subject)?.agent_id,
          pool_id: step.subject in POOLS ? budgetId(step.subject) : undefined,
        });
      case 'join':
      case 'leave':
        return this.call(step.kind === 'join' ? 'addPoolMember' : 'removePoolMember', {
          pool_id: budgetId(step.pool),
          agent_id: present(this.agents.get(step.agent)).agent_id,
        });
    }
  }

  private learn(ask: Ask, decision: Decision): string {
    const known = this.known.get(askId(ask)) ?? { ask, decision };
    if (known.decision.decision_id !== decision.decision_id)
      throw new Error('a replay got a new id');
    if (decision.auth_token_id) known.decision = decision;
    this.known.set(askId(ask), known);
    return decision.decision;
  }

  private call<Name extends HubuRouteName>(
    name: Name,
    request: HubuRequest<Name>,
  ): Promise<HubuOutput<Name>> {
    const caller = name.endsWith('Late') ? this.managed : this.caller;
    return callHandler(this.handlers, caller, name, request);
  }
}

function billed(nanos: bigint): { receipt: ReturnType<typeof receiptFor> } {
  const digits = `${nanos}`.padStart(10, '0');
  return { receipt: receiptFor(`${digits.slice(0, -9)}.${digits.slice(-9)}`) };
}
