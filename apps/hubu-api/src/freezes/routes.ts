import { Refusal } from '@hubu/contracts';
import type { Freeze } from '../generated';
import type { HandlersFor, Hubu } from '../hubu';
import { readPage } from '../paging';
import { setFrozen } from './set-frozen';
import { readFreezes } from './store';
import { freezeView } from './views';

export function freezeHandlers({
  writer,
  database,
  cursors,
}: Hubu): HandlersFor<'freeze' | 'unfreeze' | 'listFreezes'> {
  return {
    freeze: (input, caller) => writer.run(caller, setFrozen(caller, input, true)),
    unfreeze: (input, caller) => writer.run(caller, setFrozen(caller, input, false)),
    async listFreezes(input, { ownerId }) {
      const filters = { ownerId, all: input.all ?? false };
      const page = await readPage<Freeze>(cursors, input, {
        owner: ownerId,
        kind: 'freezes',
        filters,
        positionOf: ({ sequence }) => sequence,
        fetch: (before, take) => readFreezes(database.prisma, filters, before, take),
      });
      if (page instanceof Refusal) return page;
      return { freezes: page.rows.map(freezeView), next_cursor: page.next_cursor };
    },
  };
}
