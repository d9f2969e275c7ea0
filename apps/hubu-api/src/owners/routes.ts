import { Refusal } from '@hubu/contracts';
import type { HandlersFor, Hubu } from '../hubu';
import { initOwner } from './init-owner';
import { listUsers } from './list-users';
import { readOwner } from './store';
import { userView } from './views';

export function ownerHandlers(hubu: Hubu): HandlersFor<'initOwner' | 'getUser' | 'listUsers'> {
  return {
    async initOwner(input, caller) {
      const owner = await hubu.writer.run(caller, initOwner(caller, input));
      if (owner instanceof Refusal) return owner;
      const { email, ...selected } = userView(owner);
      return selected;
    },

    getUser: async (_, caller) => userView(await readOwner(hubu.database.reader, caller.ownerId)),

    listUsers: (input, caller) => listUsers(hubu, caller, input),
  };
}
