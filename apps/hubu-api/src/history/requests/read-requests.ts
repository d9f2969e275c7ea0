import { Refusal } from '@hubu/contracts';
import type { HubuInput, HubuOutput, HubuRefusal } from '@hubu/contracts/hubu';
import type { Caller } from '../../access/caller';
import { notFound } from '../../books/refusals';
import { Timeline } from '../../books/timeline';
import { tables, type Authorization } from '../../generated';
import { readSnapshot, type Hubu } from '../../hubu';
import { readOwner } from '../../owners/store';
import { approvalViews } from '../../spend/read-approvals';
import { UNDENIED_STATES } from '../../spend/states';
import { readAuthorization, readInStates } from '../../spend/store';
import { documentIdsOf } from '../../spend/terms';
import { readAdjustments } from '../ledger/store';
import { readPageByTime } from '../page-by-time';
import { readSelection } from '../selection';
import { readDoubtedAt } from './store';
import { timelineOf } from './timeline';
import { requestView } from './views';

/** For people: unlike the authorization records, it has denials and the agents' own words. */
export function listRequests(
  hubu: Hubu,
  caller: Caller,
  input: HubuInput<'listRequests'>,
): Promise<HubuOutput<'listRequests'> | HubuRefusal> {
  return readSnapshot(hubu, async (snapshot) => {
    const { reader, documents, now } = snapshot;
    const selection = await readSelection(reader, caller, input);
    if (selection instanceof Refusal) return selection;

    const { status, agent_id, from, before: until } = input;
    const states = status ? [status] : [...UNDENIED_STATES, 'denied' as const];
    const page = await readPageByTime<Authorization>(hubu.cursors, input, {
      owner: caller.ownerId,
      kind: 'requests',
      filters: { agent_id, status, from, until },
      // A request takes the number of its first step in the journal.
      timeline: await Timeline.open(reader, 'Transition', await readOwner(reader, caller.ownerId)),
      from,
      before: until,
      fetch: (slice) => readInStates(reader, { ...selection, states, now }, slice),
    });
    if (page instanceof Refusal) return page;
    await documents.load(page.rows.flatMap(documentIdsOf));
    return {
      requests: page.rows.map((row) => requestView(documents, row)),
      next_cursor: page.next_cursor,
    };
  });
}

export function getTimeline(
  hubu: Hubu,
  caller: Caller,
  { decision_id }: HubuInput<'getTimeline'>,
): Promise<HubuOutput<'getTimeline'> | HubuRefusal> {
  return readSnapshot(hubu, async (snapshot) => {
    const { reader, documents, now } = snapshot;
    const row = await readAuthorization(reader, 'id', decision_id, now);
    if (!row || !caller.reaches(row)) return notFound('authorization', 'decision_id');

    await documents.load(documentIdsOf(row));
    const chain = row.postingId
      ? [
          ...(await reader.find(tables.posting, ['id'], [[row.postingId]])),
          ...(await readAdjustments(reader, [row.postingId])),
        ]
      : [];
    const request = requestView(documents, row);
    const doubtedAt = await readDoubtedAt(reader, row);
    const calls = (await approvalViews(snapshot, row.ownerId, [row]))[0]?.model_calls;
    return { request, steps: timelineOf(documents, { row, request, doubtedAt, calls, chain }) };
  });
}
