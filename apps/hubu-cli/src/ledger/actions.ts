import { randomUUID } from 'node:crypto';
import type { HubuOutput, LedgerTotal, LedgerTransaction } from '@hubu/contracts/hubu';
import type { Cli } from '../frame/cli';
import type { AccountFilterOptions, PageOptions } from '../frame/options';
import { typedExact } from '../input/typed-cost';
import { accountFilters, loadAgentNames } from '../lookup/find-agent';
import { hubuOf } from '../services/clients';
import { hasEstimates } from '../terminal/estimates';
import { money } from '../terminal/money';
import { noteNextPage } from '../terminal/next-page';
import { time } from '../terminal/time';

interface ListOptions extends AccountFilterOptions, PageOptions {
  budgetId?: string;
  table?: boolean;
}

interface CorrectOptions {
  transactionId: string;
  amount: string;
  reason: string;
  evidence: string;
  currency: string;
  correctionKey?: string;
}

export async function listLedger(cli: Cli, options: ListOptions): Promise<void> {
  const hubu = hubuOf(cli);
  const page = await hubu.listLedger({
    ...(await accountFilters(hubu, options)),
    budget_id: options.budgetId,
    limit: options.limit,
    cursor: options.cursor,
  });
  if (cli.globals.json || !options.table) return cli.out.json(page);
  const nameOf = await loadAgentNames(hubu, page.transactions);
  cli.out.table(
    page.transactions,
    {
      WHEN: (row) => time(row.created_at),
      AGENT: (row) => nameOf(row.agent_id),
      KIND: (row) => row.kind,
      COST: (row) =>
        `${row.kind === 'adjustment' ? 'now ' : ''}${money(cli, row.effective_cost)}${markOf(row)}`,
      CHARGED: (row) => chargeOf(cli, row),
      'PAID TO': (row) => row.billing_merchant?.display_name,
      'TOKENS IN/OUT': ({ tokens }) => tokens && `${tokens.input_tokens}/${tokens.output_tokens}`,
      TRANSACTION: (row) => row.id,
    },
    'Nothing has been spent.',
  );
  if (page.coverage) {
    cli.out.line();
    cli.out.fields({
      'Budget consumed': money(cli, page.coverage.consumed_amount),
      'In the ledger': money(cli, page.coverage.recorded_budget_charges),
      Unaccounted: money(cli, page.coverage.unaccounted_consumption),
      'Pending holds': page.coverage.pending_hold_count,
    });
  }
  noteNextPage(cli, page);
}

export async function summarizeLedger(
  cli: Cli,
  options: AccountFilterOptions & { days?: number },
): Promise<void> {
  const hubu = hubuOf(cli);
  const summary = await hubu.summarizeLedger({
    ...(await accountFilters(hubu, options)),
    days: options.days,
  });
  if (cli.globals.json) return cli.out.json(summary);
  if (summary.totals.length === 0) cli.out.line('No real money has been spent.');
  else showRealSpend(cli, summary, await loadAgentNames(hubu, summary.by_agent));
  if (summary.unbilled.length === 0) return;

  cli.out.line();
  cli.out.table(
    summary.unbilled,
    {
      'NOT BILLED': (row) => row.class,
      AMOUNT: (row) => money(cli, row.amount),
      PURCHASES: (row) => row.chain_count,
    },
    '',
  );
}

function showRealSpend(
  cli: Cli,
  summary: HubuOutput<'summarizeLedger'>,
  nameOf: Awaited<ReturnType<typeof loadAgentNames>>,
): void {
  const totals = {
    SPENT: (row: LedgerTotal) => money(cli, row.amount),
    PURCHASES: (row: LedgerTotal) => row.chain_count,
  };
  const { out } = cli;
  const { buckets, from } = summary.daily;
  out.table(
    summary.totals,
    {
      CURRENCY: (row) => row.amount.currency,
      ...totals,
      ...(summary.totals.some(hasEstimates) && {
        'OF WHICH ESTIMATED': (row) => money(cli, row.estimated_amount),
      }),
    },
    '',
  );
  out.line();
  out.table(
    summary.by_billing_merchant,
    { 'PAID TO': (row) => row.billing_merchant?.display_name, ...totals },
    '',
  );
  out.line();
  out.table(summary.by_agent, { AGENT: (row) => nameOf(row.agent_id), ...totals }, '');
  out.line();
  out.table(
    buckets.filter((bucket) => bucket.chain_count > 0),
    { 'DAY (UTC)': (row) => row.date, ...totals },
    `Nothing since ${from}.`,
  );
}

export async function correctLedger(cli: Cli, options: CorrectOptions): Promise<void> {
  const answer = await hubuOf(cli).correctLedger({
    transaction_id: options.transactionId,
    corrected_cost: typedExact(options.amount, '--amount', options.currency),
    reason: options.reason,
    evidence: options.evidence,
    correction_key: options.correctionKey ?? randomUUID(),
  });
  const { transaction } = answer;
  cli.out.result(answer, () =>
    cli.out.fields({
      Adjustment: `${transaction.id}${answer.idempotent_replay ? ' (posted earlier)' : ''}`,
      Corrects: transaction.original_transaction_id,
      'Cost is now': money(cli, transaction.effective_cost),
      'Budget charged': chargeOf(cli, transaction),
    }),
  );
}

function markOf({ estimate, corrected }: LedgerTransaction): string {
  if (!estimate) return '';
  return corrected ? ' (estimate, since corrected)' : ' (estimate)';
}

function chargeOf(cli: Cli, { budget_charge_delta, effective_cost }: LedgerTransaction): string {
  const { units, scale } = budget_charge_delta;
  return money(cli, { amount: units, scale, currency: effective_cost.currency });
}
