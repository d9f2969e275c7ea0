import { invalidField } from '@hubu/contracts';
import {
  minimalEnvelope,
  type HubuRefusal,
  type RegisterAgentInput,
  type RegistrationEnvelope,
} from '@hubu/contracts/hubu';
import { fingerprint } from '@hubu/json/fingerprint';

/** The envelope that a registration sent, once checked, or the one that it stands for. */
export function envelopeOf(
  input: RegisterAgentInput,
  ownerId: string,
): RegistrationEnvelope | HubuRefusal {
  return 'identity' in input
    ? (findFlaw(input, ownerId) ?? input)
    : minimalEnvelope(input, ownerId, fingerprint);
}

function findFlaw(envelope: RegistrationEnvelope, ownerId: string): HubuRefusal | undefined {
  for (const part of ['identity', 'version'] as const) {
    if (fingerprint(envelope[part].payload) === envelope[part].fingerprint) continue;
    return invalidField(
      `${part}.fingerprint`,
      'fingerprint mismatch; hash the payload as compact JSON with its keys sorted at every depth',
    );
  }
  if (envelope.version.payload.identity_fingerprint !== envelope.identity.fingerprint) {
    return invalidField('version.payload.identity_fingerprint', 'must equal identity.fingerprint');
  }
  if (envelope.identity.payload.owner.pub_id !== ownerId) {
    return invalidField('identity.payload.owner.pub_id', `must be the acting owner, ${ownerId}`);
  }
  return undefined;
}
