import { Refusal } from '@hubu/contracts';
import type { HubuInput, HubuOutput, HubuRefusal } from '@hubu/contracts/hubu';
import type { Caller } from '../../access/caller';
import type { Authorization } from '../../generated';
import { readSnapshot, type Hubu } from '../../hubu';
import { readPage } from '../../paging';
import { approvalViews } from '../../spend/read-approvals';
import { readApprovalsInForce } from '../../spend/store';
import { readSelection } from '../selection';

export function listApprovalsInForce(
  hubu: Hubu,
  caller: Caller,
  input: HubuInput<'listApprovalsInForce'>,
): Promise<HubuOutput<'listApprovalsInForce'> | HubuRefusal> {
  return readSnapshot(hubu, async (snapshot) => {
    const { reader, now } = snapshot;
    const selection = await readSelection(reader, caller, input);
    if (selection instanceof Refusal) return selection;

    const page = await readPage<Authorization>(hubu.cursors, input, {
      owner: caller.ownerId,
      kind: 'approvals',
      filters: { selected: selection.agentId },
      positionOf: ({ sequence }) => sequence,
      fetch: (before, take) => readApprovalsInForce(reader, { ...selection, now }, before, take),
    });
    if (page instanceof Refusal) return page;
    return {
      approvals: await approvalViews(snapshot, caller.ownerId, page.rows),
      next_cursor: page.next_cursor,
    };
  });
}
