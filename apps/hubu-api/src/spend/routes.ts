import type { HandlersFor, Hubu } from '../hubu';
import { endApprovalOfCalls, resolveApproval } from './approvals';
import { authorize } from './authorize';
import { pay } from './pay';
import { readApproval } from './read-approvals';
import { voidAuthorization } from './void-authorization';

export function spendHandlers(
  hubu: Hubu,
): HandlersFor<
  'authorize' | 'pay' | 'voidAuthorization' | 'getApproval' | 'resolveApproval' | 'endApproval'
> {
  const { writer } = hubu;
  return {
    authorize: (input, caller) => writer.run(caller, authorize(hubu, caller, input)),
    pay: (input, caller) => writer.run(caller, pay(hubu, caller, input)),
    voidAuthorization: (input, caller) => writer.run(caller, voidAuthorization(caller, input)),
    getApproval: (input, caller) => readApproval(hubu, caller, input.approval_request_id),
    resolveApproval: (input, caller) => writer.run(caller, resolveApproval(caller, input)),
    endApproval: (input, caller) =>
      writer.run(caller, endApprovalOfCalls(caller, input.approval_request_id)),
  };
}
