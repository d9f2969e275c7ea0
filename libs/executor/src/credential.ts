import { Refusal } from '@hubu/contracts';
import { CredentialRejectedError, type Desk } from './desk';

/** Whether Hubu turns the stored credential down for this executor's work. An outage is not that. */
export async function isCredentialRejected(desk: Desk, executorId: string): Promise<boolean> {
  try {
    const own = await desk('getOwnCredential', {});
    if (own instanceof Refusal) return false;
    const mayExecute = own.kind === 'executor' || own.kind === 'installation';
    return !mayExecute || (own.executor_id ?? executorId) !== executorId;
  } catch (error) {
    return error instanceof CredentialRejectedError;
  }
}
