import { agentName, amountInput, type Agent, type Budget } from '@hubu/contracts/hubu';
import { DEFAULT_CURRENCY, parseAmount } from '@hubu/money';
import { resetsAt } from '../budgets/print-budget';
import { allPages } from '../frame/all-pages';
import type { Cli } from '../frame/cli';
import { CliError, unlessRefused, usageError } from '../frame/cli-error';
import type { RecurrenceOptions } from '../frame/options';
import { hubOf, hubuOf, type Hubu } from '../frame/services';
import { typedAmount } from '../frame/typed-amount';
import { typedRecurrence } from '../frame/typed-time';
import { allowance } from '../terminal/money';
import { issueAgentToken } from '../tokens/agent-token';
import { findAgent } from './find-agent';

export interface AddedAgent {
  agent_id: string;
  account_id: string;
  budget_id: string;
  api_key: string;
  mcp_url: string;
  mcp_token: string;
}

interface BudgetOptions extends RecurrenceOptions {
  budget: string;
}

export async function addAgent(cli: Cli, options: BudgetOptions, name: string): Promise<void> {
  const { added, budget, isNew } = await provideAgent(cli, name, options);
  const { out } = cli;
  if (!isNew) out.note('This agent already exists. Its earlier keys and tokens keep working.');
  out.result(added, () => {
    out.fields({
      Agent: `${name.trim()} (${added.agent_id})`,
      Account: added.account_id,
      Budget: `${allowance(cli, budget.remaining_amount)} left (${added.budget_id})`,
      Resets: resetsAt(budget),
      'MCP URL': added.mcp_url,
      'MCP token': added.mcp_token,
      'API key': added.api_key,
    });
    out.text(
      '\nThe token and the key are shown only this once. An MCP client sends the token as\n' +
        '"Authorization: Bearer <token>"; "hubu connect --help" sets one up for you.',
    );
  });
}

/** Checks all that it can before the first change, and then does only what is missing. */
export async function provideAgent(
  cli: Cli,
  name: string,
  { budget: typedBudget, ...options }: BudgetOptions,
): Promise<{ added: AddedAgent; budget: Budget; isNew: boolean }> {
  const amount = typedAmount(typedBudget, '--budget');
  const recurrence = typedRecurrence(options);
  const [badAmount] = amountInput.safeParse(amount).error?.issues ?? [];
  if (badAmount) throw usageError(`--budget "${typedBudget}" ${badAmount.message}.`);
  const [badName] = agentName.safeParse(name).error?.issues ?? [];
  if (badName) throw usageError(`The agent's name ${badName.message}.`);

  const hubu = hubuOf(cli);
  const [owner, { hub }] = await Promise.all([hubu.getUser({}), hubOf(cli).whoAmI({})]);
  if (hub.owner_user_id !== owner.user_id) {
    throw new CliError(
      `You are signed in to the hub "${hub.slug}", which is another owner's.`,
      `Run "hubu init" to sign in to the hub of ${owner.display_name}.`,
    );
  }

  const existing = await unlessRefused(findAgent(hubu, name), 'agent_not_found');
  const kept = existing && (await findSameBudget(hubu, existing, amount, recurrence.every));
  const { agent_id, account_id } = existing ?? (await hubu.registerAgent({ name, version: '1' }));
  const budget = kept ?? (await hubu.createBudget({ agent_id, amount, ...recurrence })).budget;
  const { key, token } = await issueAgentToken(
    cli,
    { agent_id, account_id },
    { name: name.trim() },
  );
  const added = {
    agent_id,
    account_id,
    budget_id: budget.budget_id,
    api_key: key.token,
    mcp_url: token.mcp_url,
    mcp_token: token.mcp_token,
  };
  return { added, budget, isNew: !existing };
}

/** Running the command again must never add money, so another amount is refused. */
async function findSameBudget(
  hubu: Hubu,
  agent: Agent,
  amount: string,
  every: string | undefined,
): Promise<Budget | undefined> {
  const { agent_id, display_name } = agent;
  const { budgets } = await allPages(hubu.listBudgets, 'budgets', { agent_id });
  const budget = budgets.find(
    ({ currency, status }) => currency === DEFAULT_CURRENCY && status !== 'scheduled',
  );
  if (!budget) return undefined;
  if (budget.recurrence?.every !== every) {
    throw new CliError(
      `${display_name} already has a budget with another period, so nothing was changed.`,
      `To replace it, first run: hubu budget revoke --budget-id ${budget.budget_id}`,
      { code: 'budget_overlap' },
    );
  }
  const toppedUp = BigInt(budget.recurrence?.top_up_amount.units ?? 0);
  if (BigInt(budget.amount_limit.units) - toppedUp === parseAmount(amount)) return budget;
  throw new CliError(
    `${display_name} already has a budget of ${budget.amount_limit.display}, so nothing was changed.`,
    `Give that amount for a new token, or run: hubu budget update --budget-id ${budget.budget_id} --amount ${amount}`,
    { code: 'budget_overlap' },
  );
}
