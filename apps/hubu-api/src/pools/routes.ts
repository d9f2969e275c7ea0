import type { HandlersFor, Hubu } from '../hubu';
import { createPool } from './create-pool';
import { deletePool } from './delete-pool';
import { listPools } from './list-pools';
import { setMember } from './membership';

export function poolHandlers(
  hubu: Hubu,
): HandlersFor<'createPool' | 'listPools' | 'addPoolMember' | 'removePoolMember' | 'deletePool'> {
  const { writer } = hubu;
  return {
    createPool: (input, caller) => writer.run(caller, createPool(caller, input)),
    listPools: (input, caller) => listPools(hubu, caller, input),
    addPoolMember: (input, caller) => writer.run(caller, setMember(input, true)),
    removePoolMember: (input, caller) => writer.run(caller, setMember(input, false)),
    deletePool: (input, caller) => writer.run(caller, deletePool(caller, input.pool_id)),
  };
}
