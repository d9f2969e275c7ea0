import { isFailure, UnknownOutcome, type Failure } from '@hubu/client';
import type { Budget, Freeze, Pool } from '@hubu/contracts/hubu';
import type { Currency } from '@hubu/money';
import type { HubuClient } from '../backends/clients';
import { describeOrder, type Order, type OrderSources } from './describe-order';

/** Reads what ids stand for, during one request. A call can be shown, and declined, without it. */
export class Lookups {
  /** Whether any question was left unanswered. */
  incomplete = false;
  private readonly asked = new Map<string, Promise<unknown>>();

  constructor(
    readonly hubu: HubuClient,
    private readonly sources: OrderSources,
  ) {}

  /** Asks once for each key. A failure gives `undefined`. */
  async read<Answer>(
    key: string,
    ask: (hubu: HubuClient) => Promise<Answer>,
  ): Promise<Exclude<Answer, Failure> | undefined> {
    if (!this.asked.has(key)) this.asked.set(key, ask(this.hubu));
    const answer = await this.asked.get(key);
    if (answer instanceof UnknownOutcome) this.incomplete = true;
    return isFailure(answer) ? undefined : (answer as Exclude<Answer, Failure>);
  }

  async agentName(agent_id: string): Promise<string> {
    const agent = await this.read(`agent ${agent_id}`, (hubu) =>
      hubu.getAgentHistory({ agent_id, limit: 1 }),
    );
    return agent?.display_name ?? agent_id;
  }

  async budget(budget_id: string): Promise<Budget | null> {
    const history = await this.read(`budget ${budget_id}`, (hubu) =>
      hubu.getBudgetHistory({ budget_id, limit: 1 }),
    );
    return history?.current_budget ?? null;
  }

  /** The pools that also cap this agent, nearest first. */
  async poolsAbove(agentId: string, currency?: Currency): Promise<Pool[]> {
    const pools = await this.pools();
    const own = pools.filter(
      (pool) => pool.currency === (currency ?? pool.currency) && pool.agent_ids.includes(agentId),
    );
    const above = new Set(own);
    for (const { parent_id } of above) {
      const parent = pools.find(({ pool_id }) => pool_id === parent_id);
      if (parent) above.add(parent);
    }
    return [...above];
  }

  async pools(): Promise<Pool[]> {
    const pages = await this.pages('pools', (hubu, query) => hubu.listPools(query));
    return pages.flatMap(({ pools }) => pools);
  }

  /** The freezes in force that stop this agent, in whichever currency it spends. */
  async freezesOver(agentId: string): Promise<Freeze[]> {
    const pages = await this.pages('freezes', (hubu, query) => hubu.listFreezes(query));
    const subjects = [agentId, ...(await this.poolsAbove(agentId)).map(({ pool_id }) => pool_id)];
    return pages
      .flatMap(({ freezes }) => freezes)
      .filter(({ scope, subject_id }) => scope === 'owner' || subjects.includes(subject_id));
  }

  async order(decisionId: string): Promise<Order | undefined> {
    const order = await describeOrder(this.sources, decisionId);
    if (order === 'unreadable' || (order && !order.target)) this.incomplete = true;
    return order === 'unreadable' ? undefined : order;
  }

  async currentBudget(agent_id: string, currency: Currency): Promise<Budget | null> {
    const page = await this.read(`budgets ${agent_id}`, (hubu) =>
      hubu.listBudgets({ agent_id, limit: 100 }),
    );
    const isCurrent = (budget: Budget): boolean =>
      budget.currency === currency && ['active', 'exhausted'].includes(budget.status);
    return page?.budgets.find(isCurrent) ?? null;
  }

  private async pages<Answer extends { next_cursor: string | null } | Failure>(
    name: string,
    ask: (hubu: HubuClient, query: { limit: number; cursor?: string }) => Promise<Answer>,
  ): Promise<Exclude<Answer, Failure>[]> {
    const pages: Exclude<Answer, Failure>[] = [];
    let cursor: string | undefined;
    do {
      const query = { limit: 100, cursor };
      const page = await this.read(`${name} ${cursor}`, (hubu) => ask(hubu, query));
      if (page) pages.push(page);
      cursor = (page as { next_cursor: string | null } | undefined)?.next_cursor ?? undefined;
    } while (cursor);
    return pages;
  }
}
