import type { HandlersFor, Hubu } from '../hubu';
import { listTargets } from './list-targets';
import { revokeTarget } from './revoke-target';
import { setTarget } from './set-target';

export function targetHandlers(
  hubu: Hubu,
): HandlersFor<'setSpendingTarget' | 'listSpendingTargets' | 'revokeSpendingTarget'> {
  return {
    setSpendingTarget: (input, caller) => hubu.writer.run(caller, setTarget(input, caller.actor)),

    revokeSpendingTarget: ({ target_id }, caller) =>
      hubu.writer.run(caller, revokeTarget(target_id, caller.actor)),

    listSpendingTargets: (input, caller) => listTargets(hubu, caller, input),
  };
}
