import { Refusal } from '@hubu/contracts';
import {
  showMoney,
  type CloseMonthInput,
  type HubuRefusal,
  type MonthStatement,
  type SpendTotal,
} from '@hubu/contracts/hubu';
import type { Caller } from '../access/caller';
import { present } from '../books/present';
import { sliceBelow } from '../books/slice';
import { Timeline } from '../books/timeline';
import { tables, type Owner } from '../generated';
import { readSnapshot, type Hubu } from '../hubu';
import { EMPTY_LEDGER_HEAD, formatHead } from '../ledger/chain';
import { readInStates } from '../spend/store';
import { scopeOf } from '../spend/terms';
import { sellerOf } from './classify';
import { pinMonth } from './closings';
import { compareInvoices, identifyInvoices, invoicesOf } from './invoices';
import { readLabels } from './labels';
import { readLastPosition, readRange, type Range } from './range';
import { readSumsIn } from './report';
import { grandTotals, totalsBy, type Label } from './totals';

const MAX_OPEN_CLAIMS = 1000;

/** Closing a month again changes only its invoices. */
export async function closeMonth(
  hubu: Hubu,
  caller: Caller,
  owner: Owner,
  { month, timezone = 'UTC', invoices: sent, dry_run }: CloseMonthInput,
): Promise<MonthStatement | HubuRefusal> {
  const { reader } = hubu.database;
  const seen = await readRange(reader, owner, { month, timezone }, new Date(hubu.sources.nowMs()));
  const invoices = identifyInvoices(sent, (await readBooked(hubu, owner.id, seen)).booked);
  if (invoices instanceof Refusal) return invoices;

  const pinning = pinMonth(caller, { month, timezone }, invoices);
  const range = dry_run ? seen : await hubu.writer.run(caller, pinning);
  if (range instanceof Refusal) return range;

  const { booked, totals } = await readBooked(hubu, owner.id, range);
  const through = await readLastPosition(range);
  const key = [owner.id, through];
  const [last] = await reader.find(tables.posting, ['ownerId', 'position'], [key]);
  return {
    range: range.view,
    closed_at: range.closing?.closedAt.toISOString() ?? null,
    closed_by: range.closing?.closedBy ?? null,
    head: formatHead(through, last?.hash ?? EMPTY_LEDGER_HEAD),
    providers: compareInvoices(booked, invoicesOf(range.closing, invoices)),
    totals,
    open_claims: await readOpenClaims(hubu, owner, range.endMs),
  };
}

async function readBooked(
  hubu: Hubu,
  ownerId: string,
  range: Range,
): Promise<{ booked: (Label & SpendTotal)[]; totals: SpendTotal[] }> {
  const sums = await readSumsIn(hubu.database.reader, ownerId, 'scope', range);
  const rows = totalsBy(sums, await readLabels(hubu, ownerId, 'provider', sums));
  return { booked: rows.filter((row) => row.class === 'real'), totals: grandTotals(sums) };
}

function readOpenClaims(
  hubu: Hubu,
  owner: Owner,
  beforeMs: number,
): Promise<MonthStatement['open_claims']> {
  return readSnapshot(hubu, async ({ reader, documents, now }) => {
    const states = ['claimed', 'reconciliation_required'] as const;
    const timeline = await Timeline.open(reader, 'Transition', owner);
    const last = (await timeline.between(-Infinity, beforeMs)).at(-1)?.through ?? 0;
    const filter = { ownerId: owner.id, agentId: null, states, now };
    const open = await readInStates(reader, filter, sliceBelow(last + 1, MAX_OPEN_CLAIMS));
    await documents.load(open.map(({ scopeDocumentId }) => scopeDocumentId));
    return open
      .filter(({ claimedAt }) => Number(claimedAt) < beforeMs)
      .map((claim) => ({
        claim_id: present(claim.claimId),
        provider: sellerOf(scopeOf(documents, claim))?.display_name ?? null,
        claimed_at: present(claim.claimedAt).toISOString(),
        reconciliation_required: claim.state === 'reconciliation_required',
        currency: claim.currency,
        ...showMoney({ amount: claim.amountUnits + claim.excessUnits }, claim.currency),
      }));
  });
}
