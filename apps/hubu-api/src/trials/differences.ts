import { showMoney, type PolicyReplay } from '@hubu/contracts/hubu';
import type { CompiledPolicy, Effect } from '@hubu/policy';
import { Documents } from '../books/documents';
import type { Currency } from '../generated';
import { factsOf } from '../spend/admit';
import { rulingOf, scopeOf } from '../spend/terms';
import type { PastRequest } from './store';

interface Change {
  from: Effect;
  to: Effect;
  currency: Currency;
  requests: number;
  units: bigint;
}

/** Sums up the past requests that a draft decides differently. */
export class Differences {
  private examined = 0;
  private readonly changes = new Map<string, Change>();
  private readonly examples: PolicyReplay['examples'] = [];

  constructor(
    private readonly draft: CompiledPolicy,
    private readonly documents: Documents,
    private readonly maxExamples: number,
  ) {}

  add(request: PastRequest): void {
    const { id, agentId, createdAt, amountUnits, currency } = request;
    const scope = scopeOf(this.documents, request);
    const { effect: to, summary } = this.draft.evaluate(factsOf(agentId, { ...request, scope }));
    const from = rulingOf(this.documents, request).evaluation.effect;
    this.examined++;
    if (from === to) return;

    const kind = `${from} ${to} ${currency}`;
    const change = this.changes.get(kind) ?? { from, to, currency, requests: 0, units: 0n };
    change.requests++;
    change.units += amountUnits;
    this.changes.set(kind, change);
    if (this.examples.length >= this.maxExamples) return;
    this.examples.push({
      decision_id: id,
      created_at: new Date(Number(createdAt)).toISOString(),
      agent_id: agentId,
      from,
      to,
      ...showMoney({ amount: amountUnits }, currency),
      summary,
    });
  }

  result(): Pick<PolicyReplay, 'examined' | 'changes' | 'examples'> {
    const changes = [...this.changes.values()].map(({ units, currency, ...change }) => ({
      ...change,
      ...showMoney({ amount: units }, currency),
    }));
    return { examined: this.examined, changes, examples: this.examples };
  }
}
