import type { CreateCredentialInput } from '@hubu/contracts/hubu';
import { allPages } from '@hubu/workflows';
import type { Hubu } from '../services/clients';

/**
 * A new token for a service. If the service has had this credential before, it is rotated, which
 * ends the token that was lost and leaves no spare credentials behind.
 */
export async function issueCredential(hubu: Hubu, wanted: CreateCredentialInput): Promise<string> {
  const { credentials } = await allPages(hubu.listCredentials, 'credentials', {
    name: wanted.name,
  });
  const earlier = credentials.find((credential) =>
    Object.entries(wanted).every(([key, value]) => Reflect.get(credential, key) === value),
  );
  const { token } = await (earlier
    ? hubu.rotateCredential({ credential_id: earlier.credential_id })
    : hubu.createCredential(wanted));
  return token;
}
