import { callHub, PROOF_KEY } from '../api/hub';

/** Without its proof the cookie opens nothing, so this signs out even if the hub is away. */
export async function signOut(): Promise<void> {
  await callHub('endSession', {}).catch(() => undefined);
  localStorage.removeItem(PROOF_KEY);
  sessionStorage.clear();
  location.assign('/');
}
