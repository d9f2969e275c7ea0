import { Refusal } from '@hubu/contracts';
import {
  HISTORY_SCHEMA,
  type AuthorizationRecord,
  type HubuInput,
  type HubuOutput,
  type HubuRefusal,
} from '@hubu/contracts/hubu';
import type { Caller } from '../../access/caller';
import { notFound } from '../../books/refusals';
import { readById } from '../../books/rows-by-id';
import { Timeline } from '../../books/timeline';
import { tables, type Authorization } from '../../generated';
import { readSnapshot, type Hubu, type Snapshot } from '../../hubu';
import { readOwner } from '../../owners/store';
import { UNDENIED_STATES } from '../../spend/states';
import { readAuthorization, readInStates, readLatestRevision } from '../../spend/store';
import { readAdjustments } from '../ledger/store';
import { readPageByTime } from '../page-by-time';
import { readSelection } from '../selection';
import { isUndenied, recordView } from './views';

export function listAuthorizations(
  hubu: Hubu,
  caller: Caller,
  input: HubuInput<'listAuthorizations'>,
): Promise<HubuOutput<'listAuthorizations'> | HubuRefusal> {
  return readSnapshot(hubu, async (snapshot) => {
    const { reader, now } = snapshot;
    const selection = await readSelection(reader, caller, input);
    if (selection instanceof Refusal) return selection;

    const { status, agent_id, account_id } = input;
    // `unknown` matches none: no authorization is stored without its outcome.
    const states = UNDENIED_STATES.filter((state) => !status || state === status);
    const page = await readPageByTime<Authorization>(hubu.cursors, input, {
      owner: caller.ownerId,
      kind: 'authorization-records',
      filters: { selected: selection.agentId, agent_id, account_id, status },
      timeline: await Timeline.open(reader, 'Transition', await readOwner(reader, caller.ownerId)),
      fetch: (slice) => readInStates(reader, { ...selection, states, now }, slice),
    });
    if (page instanceof Refusal) return page;
    return {
      schema_version: HISTORY_SCHEMA,
      authorization_records: await recordViews(snapshot, page.rows),
      next_cursor: page.next_cursor,
    };
  });
}

export function getAuthorization(
  hubu: Hubu,
  caller: Caller,
  { authorization_id, agent_id, operation_key }: HubuInput<'getAuthorization'>,
): Promise<HubuOutput<'getAuthorization'> | HubuRefusal> {
  return readSnapshot(hubu, async (snapshot) => {
    const { reader, now } = snapshot;
    const selection = await readSelection(reader, caller, { agent_id });
    if (selection instanceof Refusal) return selection;

    const row =
      agent_id && operation_key
        ? await readLatestRevision(reader, agent_id, operation_key, now)
        : await readAuthorization(reader, 'id', authorization_id ?? '', now);
    const [record] = await recordViews(snapshot, row && caller.reaches(row) ? [row] : []);
    if (!record) return notFound('authorization', operation_key && 'operation_key');
    return { schema_version: HISTORY_SCHEMA, authorization_record: record };
  });
}

async function recordViews(
  { reader, documents }: Snapshot,
  found: readonly Authorization[],
): Promise<AuthorizationRecord[]> {
  const rows = found.filter(isUndenied);
  const postingIds = rows.flatMap((row) => row.postingId ?? []);
  const [postings, adjustments] = await Promise.all([
    readById(reader, tables.posting, postingIds),
    readAdjustments(reader, postingIds),
  ]);
  await documents.load([
    ...rows.flatMap((row) => [row.scopeDocumentId, row.rulingDocumentId]),
    ...postingIds.map((id) => postings(id).priceDocumentId),
  ]);
  return rows.map((row) => {
    const { postingId } = row;
    const chain = postingId
      ? [postings(postingId), ...adjustments.filter((each) => each.originalId === postingId)]
      : [];
    return recordView(documents, row, chain);
  });
}
