import type { HubuInput, HubuOutput, HubuRefusal } from '@hubu/contracts/hubu';
import type { Caller } from '../../access/caller';
import { notFound } from '../../books/refusals';
import type { Hubu } from '../../hubu';
import { factsOf, positionOf, recordIdOf, sequenceAt, sequenceInRecordId } from './facts';
import { inquire } from './inquiry';
import { recordViews } from './record-views';

export function summarizeGovernance(
  hubu: Hubu,
  caller: Caller,
  input: HubuInput<'summarizeGovernance'>,
): Promise<HubuOutput<'summarizeGovernance'> | HubuRefusal> {
  return inquire(hubu, caller, input, async ({ report }) => report);
}

export function listGovernanceRecords(
  hubu: Hubu,
  caller: Caller,
  input: HubuInput<'listGovernanceRecords'>,
): Promise<HubuOutput<'listGovernanceRecords'> | HubuRefusal> {
  return inquire(hubu, caller, input, async (inquiry) => {
    const { snapshot, journal, filter, report, position } = inquiry;
    // One more for a first transition whose facts were all shown, and one to see if more follow.
    const take = Math.min(input.limit + 2, report.summary.fact_count);
    const found = (await journal.find(filter, sequenceAt(position), take))
      .flatMap((transition) => factsOf(transition, filter.outcomes))
      .filter((fact) => positionOf(fact) < position);
    const facts = found.slice(0, input.limit);
    const last = found.length > input.limit ? facts.at(-1) : undefined;
    return {
      ...report,
      records: await recordViews(snapshot, facts),
      next_cursor: last ? inquiry.cursorAt(positionOf(last)) : null,
    };
  });
}

/** A record outside the filters or past the snapshot is not found. */
export function getGovernanceRecord(
  hubu: Hubu,
  caller: Caller,
  input: HubuInput<'getGovernanceRecord'>,
): Promise<HubuOutput<'getGovernanceRecord'> | HubuRefusal> {
  return inquire(hubu, caller, input, async ({ snapshot, journal, filter, report }) => {
    const facts = (await journal.find(filter, sequenceInRecordId(input.record_id), 1))
      .flatMap((transition) => factsOf(transition, filter.outcomes))
      .filter((fact) => recordIdOf(fact) === input.record_id);
    const [record] = await recordViews(snapshot, facts);
    return record ? { ...report, record } : notFound('governance_record', 'record_id');
  });
}
