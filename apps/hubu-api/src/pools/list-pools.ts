import { Refusal } from '@hubu/contracts';
import type { HubuInput, HubuOutput, HubuRefusal } from '@hubu/contracts/hubu';
import type { Caller } from '../access/caller';
import { readPresentFunds } from '../budgets/store';
import type { Budget } from '../generated';
import { readSnapshot, type Hubu } from '../hubu';
import { readPage } from '../paging';
import { readPooledAgents, readPools } from './store';
import { poolView } from './views';

export function listPools(
  hubu: Hubu,
  { ownerId }: Caller,
  input: HubuInput<'listPools'>,
): Promise<HubuOutput<'listPools'> | HubuRefusal> {
  return readSnapshot(hubu, async ({ reader, now }) => {
    const page = await readPage<Budget>(hubu.cursors, input, {
      owner: ownerId,
      kind: 'pools',
      positionOf: ({ sequence }) => sequence,
      fetch: (before, take) => readPools(reader, ownerId, before, take),
    });
    if (page instanceof Refusal) return page;

    const [funds, agents] = await Promise.all([
      readPresentFunds(reader, ownerId, page.rows, now),
      readPooledAgents(reader, ownerId),
    ]);
    return {
      pools: funds.map((each) => poolView(each, agents, now)),
      next_cursor: page.next_cursor,
    };
  });
}
